"""Every server's netplan file, as the real netplan reads it, and the tables for other tools."""

import csv
import io
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from aifactory_iac import load_site, plan_site
from aifactory_iac.outputs import handover
from aifactory_iac.outputs.configs import netplan_files
from tests.support.outside import require
from tests.support.sites import PUBLISHED_UNITS, ROOT, plan, rows

SITES = {
    **{name: lambda name=name: plan(name, units=1) for name in PUBLISHED_UNITS},
    "bridged": lambda: plan(units=1, east_west={"addressing": "vlan-per-rail"}),
    "roce-storage": lambda: plan("superpod-b200", units=1, storage={"fabric": "roce"}),
    "real-site": lambda: plan_site(load_site(ROOT / "inventories/real-site/site.yaml")),
}


def files_of(planned):
    return {Path(file.path).stem: file.text for file in netplan_files(planned)}


def interfaces(text):
    network = yaml.load(text, yaml.CSafeLoader)["network"]
    return {
        n: s for kind in ("ethernets", "bonds", "vlans") for n, s in network.get(kind, {}).items()
    }


@pytest.mark.parametrize("site", SITES)
def test_netplan_generates_each_kind_of_server(site, tmp_path):
    generator = shutil.which("generate", path="/usr/lib/netplan:/usr/libexec/netplan")
    require(generator, "netplan is not installed")
    planned = SITES[site]()
    files, kinds = files_of(planned), {(d.role, d.group): d.name for d in planned.devices}
    for name in files.keys() & kinds.values():
        file = tmp_path / name / "etc/netplan/70-aifactory.yaml"
        file.parent.mkdir(parents=True)
        file.touch(0o600)
        file.write_text(files[name])
        result = subprocess.run([generator, "--root-dir", tmp_path / name], capture_output=True)
        assert (result.returncode, result.stderr) == (0, b"")
        for interface, settings in interfaces(files[name]).items():
            unit = tmp_path / name / f"run/systemd/network/10-netplan-{interface}.network"
            assert all(f"Address={a}\n" in unit.read_text() for a in settings.get("addresses", ()))


@pytest.mark.parametrize("site", SITES)
def test_the_files_hold_the_plans_addresses_and_one_default_route(site):
    planned = SITES[site]()
    files = {name: interfaces(text) for name, text in files_of(planned).items()}
    assert {
        (d, i, a) for d in files for i, s in files[d].items() for a in s.get("addresses", ())
    } == {
        (row["device"], row["interface"], row["address"])
        for row in rows(planned, "addresses")
        if row["device"] in files and not row["interface"].endswith(("bmc", "-arm"))
    }
    for name in (d.name for d in planned.devices if d.role in ("node", "support")):
        main = [
            r["to"] for s in files[name].values() for r in s.get("routes", ()) if "table" not in r
        ]
        assert "default" in main
        assert len(main) == len(set(main))


def tables(planned):
    own = interfaces(files_of(planned)["t-u001-n01"])
    return {n: s["routing-policy"][0]["table"] for n, s in own.items() if "routing-policy" in s}


def test_no_vlan_and_no_dpu_renumbers_a_routing_table():
    extra = [{"name": "x", "id": 100, "subnet": "172.20.0.0/24", "vrf": "X", "members": ["nodes"]}]
    plain = tables(plan("gb300-nvl72", units=1, dpus={"mode": "nic"}))
    assert (plain["ew1p1"], plain["bond0.1500"], plain["mgmt"]) == (101, 111, 113)
    assert tables(plan("gb300-nvl72", units=1, vlans={"extra": extra})) == plain


def test_a_host_sees_one_port_of_a_dpu_that_bonds():
    node, support = (
        interfaces(files_of(plan("gb300-nvl72", units=1))[name])
        for name in ("t-u001-n01", "t-admin01")
    )
    assert "ns2" not in node
    assert (node["bond0"]["interfaces"], node["bond0"]["parameters"]["mode"]) == (
        ["ns1"],
        "active-backup",
    )
    assert support["bond0"]["parameters"]["mode"] == "802.3ad"


@pytest.mark.parametrize(
    ("architecture", "keys"),
    [
        ("superpod-gb200", {}),
        ("gb300-nvl72", {"dpus": {"mode": "nic"}}),
        ("gb300-nvl72", {"dpus": {"manage_arm": False}}),
        ("gb300-nvl72", {"managed_elsewhere": ["bmcs"]}),
    ],
)
def test_elsewhere_the_host_speaks_lacp(architecture, keys):
    bond = interfaces(files_of(plan(architecture, units=1, **keys))["t-u001-n01"])["bond0"]
    assert (bond["interfaces"], bond["parameters"]["mode"]) == (["ns1", "ns2"], "802.3ad")


def test_the_handover_tables_say_which_port_the_dpu_hides():
    planned = plan("gb300-nvl72", units=1, managed_elsewhere=["nodes"])
    text = next(f.text for f in handover.files(planned) if f.path.endswith("interfaces.csv"))
    own = {r["name"]: r for r in csv.DictReader(io.StringIO(text)) if r["node"] == "t-u001-n01"}
    assert (own["bond0"]["members"], own["ns2"]["type"]) == ("ns1", "dpu-port")
    assert own["dpu-arm"]["address"] == planned.oob_address("t-u001-n01", "dpu-arm").cidr
    assert own["dpu-arm"]["switch_port"] == own["dpu-bmc"]["switch_port"]


def test_servers_ask_the_admin_servers_for_names_in_band():
    planned = plan(units=1)
    bond = interfaces(files_of(planned)["t-u001-n01"])["bond0"]
    admins = [planned.oob_address(f"t-admin0{n}", "bond0").cidr.split("/")[0] for n in (1, 2)]
    assert bond["nameservers"]["addresses"] == admins


def test_kubernetes_workers_leave_the_rails_addresses_to_their_pods():
    files = files_of(plan(units=2, kubernetes={"units": [2]}))
    assert "addresses" in interfaces(files["t-u001-n01"])["ew1p1"]
    assert interfaces(files["t-u002-n01"])["ew1p1"].keys().isdisjoint({"addresses", "routes"})


@pytest.mark.parametrize("architecture", ["superpod-b200", "superpod-b300-spectrum"])
def test_a_site_that_is_managed_elsewhere_gets_tables_for_that_tool(architecture):
    assert list(handover.files(plan(architecture, units=1))) == []
    planned = plan(architecture, units=1, managed_elsewhere=["nodes"])
    tables = {
        Path(f.path).stem: list(csv.DictReader(io.StringIO(f.text)))
        for f in handover.files(planned)
    }
    names = {row["name"] for row in tables["nodes"]}
    assert {(r["node"], r["name"], r["address"]) for r in tables["interfaces"] if r["address"]} == {
        (r["device"], r["interface"], r["address"])
        for r in rows(planned, "addresses")
        if r["device"] in names
    }
    networks = [row["name"] for row in tables["networks"]]
    assert sorted(networks) == sorted({row["network"] for row in tables["interfaces"]} - {""})
    own = {row["name"]: row for row in tables["interfaces"] if row["node"] == "t-u001-n01"}
    assert (own["bond0"]["type"], own["bond0"]["members"]) == ("bond", "ns1 ns2")
    assert (own["bmc"]["type"], own["bmc"]["switch"]) == ("bmc", "t-oob-p01-leaf01")
