"""The InfiniBand files, against the real OpenSM, ibsim, ibnetdiscover and ibutils."""

import os
import re
import shutil
import subprocess

import pytest

from aifactory_iac import build
from aifactory_iac.readers.ibnetdiscover import Discovered
from tests.support.ibsim import simulated
from tests.support.outside import require
from tests.support.sites import compute, plan, rows

ERRORS = re.compile(r".* ERR(?:OR)?\b.*")
CX7 = {"east_west": {"adapter": "connectx-7", "fabric": "infiniband"}}
FABRICS = {
    "B200, 4 units": ("superpod-b200", {"units": 4}, "east-west", "ftree"),
    "its storage": ("superpod-b200", {"units": 4}, "storage", "updn"),
    "a storage pair": ("superpod-b200", {"units": 1}, "storage", "updn"),
    "storage on border leaves": ("superpod-b200", {"units": 5}, "storage", "updn"),
    "part-filled": ("superpod-b200", {"nodes": 40, "grow_to": 4}, "east-west", "ftree"),
    "three tiers": ("superpod-b200", {"units": 9}, "east-west", "ftree"),
    "empty pods": ("superpod-b200", {"units": 1, "grow_to": 9}, "east-west", "ftree"),
    "groups by rail": ("superpod-gb200", {"nodes": 170}, "east-west", "ftree"),
    "Quantum-X800": ("superpod-b300-quantum", {"units": 2}, "east-west", "ftree"),
    "one rack": (
        "gb200-nvl72",
        {"units": 1, **CX7, "infiniband": {"routing_engine": "updn"}},
        "east-west",
        "updn",
    ),
}


@pytest.mark.parametrize(
    ("architecture", "keys", "network", "engine"), FABRICS.values(), ids=FABRICS
)
def test_opensm_brings_every_port_up(tmp_path, architecture, keys, network, engine):
    planned = plan(architecture, **keys)
    build(planned, tmp_path / "out")
    with simulated(tmp_path / "out/infiniband" / network, tmp_path / "work") as fabric:
        log = fabric.sweep()
        links = fabric.run("iblinkinfo", "--line")
    assert re.findall(r"(\w+) tables configured on all switches", log) == [engine]
    assert "SUBNET UP" in log
    assert not ERRORS.findall(log)
    cables = sum(cable.network == network for cable in planned.cables)
    assert (links.count("Active/  LinkUp"), links.count("LinkUp")) == (2 * cables, 2 * cables)


@pytest.mark.parametrize("guarded", [True, False])
def test_engines_that_cannot_run_are_not_replaced_by_minhop(tmp_path, guarded):
    """updn finds none of these roots."""
    planned = plan("superpod-b200", units=1, infiniband={"routing_engine": "updn"})
    build(planned, tmp_path / "out")
    config = tmp_path / "out/infiniband/east-west/opensm.conf"
    (config.parent / "root-guids.conf").write_text("0x1\n")
    if not guarded:
        config.write_text(config.read_text().replace(",no_fallback", ""))
    with simulated(config.parent, tmp_path / "work") as fabric:
        log = fabric.sweep()
    assert ("minhop tables configured" in log) != guarded
    assert ("No routing engine able" in log) == guarded


@pytest.mark.parametrize(("network", "engine"), [("east-west", "ftree"), ("storage", "updn")])
def test_opensm_finds_the_roots_that_the_role_could_not(tmp_path, network, engine):
    build(plan("superpod-b200", units=2), tmp_path / "out")
    config = tmp_path / "out/infiniband" / network / "opensm.conf"
    config.write_text(re.sub("root_guid_file .*", "root_guid_file (null)", config.read_text()))
    with simulated(config.parent, tmp_path / "work") as fabric:
        assert f"{engine} tables configured" in fabric.sweep()


def test_partitions_keep_their_nodes_apart(tmp_path):
    partitions = [
        {"name": "red", "pkey": "0x10", "units": [2]},
        {"name": "blue", "pkey": 32, "units": [3]},
    ]
    planned = plan("superpod-b200", units=3, infiniband={"partitions": partitions})
    build(planned, tmp_path / "out")
    guids = planned.infiniband[0].guids
    with simulated(tmp_path / "out/infiniband/east-west", tmp_path / "work") as fabric:
        assert not ERRORS.findall(fabric.sweep())
        lids = dict(re.findall(r"(?m)^\[1\]\((\w+)\).*?# lid (\d+)", fabric.run("ibnetdiscover")))

        def keys(node):
            table = fabric.run("smpquery", "pkeys", lids[f"{guids[node, 'ew8p1']:x}"])
            return [key for key in re.findall(r"0x\w{4}", table) if key != "0x0000"]

        # The top bit marks a full member, and IPoIB uses the first key.
        assert keys("t-u001-n05") == ["0xfffe", "0x7fff"]
        assert keys("t-u002-n05") == ["0x8010", "0x7fff"]
        assert keys("t-u003-n32") == ["0x8020", "0x7fff"]


def test_real_guids_come_from_ibnetdiscover(cli, site_file, tmp_path):
    """The "hardware" is the same fabric with other GUIDs, discovered before any sweep."""
    more = "storage: {fabric: roce}\n"
    more += "infiniband:\n  partitions: [{name: red, pkey: 0x10, units: [2]}]\n"
    assert cli("build", site_file(more, "superpod-b200")).code == 0
    files = tmp_path / "generated/infiniband/east-west"
    assert "are placeholders" in (files / "root-guids.conf").read_text()
    hardware = tmp_path / "hardware"
    hardware.mkdir()
    (hardware / "fabric.net").write_text(
        re.sub(r"(0x|[SH]-)02", r"\1b8", (files / "fabric.net").read_text())
    )

    with simulated(hardware, tmp_path / "work") as fabric:
        (tmp_path / "seen.txt").write_text(fabric.run("ibnetdiscover"))
        result = cli("build", site_file(f"{more}  discovered: seen.txt\n", "superpod-b200"))
        shutil.copytree(files, hardware, dirs_exist_ok=True)
        assert "ftree tables configured" in fabric.sweep()
    assert "warning" not in result.err
    assert (
        len(
            re.findall(
                r"(?m)^0xb8\w{14} # fra1-ew1-p01-spine", (files / "root-guids.conf").read_text()
            )
        )
        == 8
    )
    assert "0x02" not in (files / "partitions.conf").read_text()

    seen = (tmp_path / "seen.txt").read_text()
    (tmp_path / "seen.txt").write_text(seen.replace("fra1-ew1-p01-spine03", "switch-a1b2c3"))
    assert "lacks 1 of the east-west GUIDs" in cli("plan", "site.yaml").err


def test_a_real_dump_gives_its_guids(shared):
    seen = Discovered()
    seen.add(shared / "data/infiniband/ibnetdiscover.out")
    assert len(seen.switches) == 40
    assert seen.switches["a09-p1-ibleaf-04-04"] == 0x2C5EAB0300B87B40
    assert seen.adapters["a09-p1-ibleaf-04-04", 2] == 0xE09D730300859298


def test_ibutils_reads_the_expected_topology(tmp_path):
    """Debian's ibutils predates these models, so the test describes them to it."""
    require(shutil.which("ibdmsh"), "ibutils is not installed")
    planned = plan("superpod-b200", units=2)
    build(planned, tmp_path / "out")
    ports = "".join(f"   {n} -> P{n}\n" for n in range(1, 65))
    (tmp_path / "MQM9700.ibnl").write_text(f"\nTOPSYSTEM MQM9700\n\nNODE SW 64 MT54002 U1\n{ports}")
    for last in (1, 9):
        adapters = "".join(
            f"NODE CA 1 MT4129 U{n + 1}\n   1 -> mlx5_{n}/P1\n\n" for n in range(last + 1)
        )
        (tmp_path / f"HCA_mlx5_{last}.ibnl").write_text(
            f"\nTOPSYSTEM HCA_mlx5_{last}\n\n{adapters}"
        )
    (tmp_path / "dump.tcl").write_text("""
        set fabric [new_IBFabric]
        if {[IBFabric_parseTopology $fabric out/infiniband/east-west/fabric.topo]} {exit 1}
        foreach entry [IBFabric_SystemByName_get $fabric] {
            foreach named [IBSystem_PortByName_get [lindex $entry 1]] {
                set far [IBSysPort_p_remoteSysPort_get [lindex $named 1]]
                if {$far == ""} continue
                set peer [IBSystem_name_get [IBSysPort_p_system_get $far]]
                puts "LINK [lindex $entry 0] [lindex $named 0] $peer [IBSysPort_name_get $far]"
            }
        }
    """)
    environment = os.environ | {"IBDM_IBNL_PATH": str(tmp_path)}
    result = subprocess.run(
        ["ibdmsh", "dump.tcl"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    links = set(re.findall(r"(?m)^LINK (.*)", result.stdout))
    assert len(links) == 2 * (508 + 512), result.stdout[-2000:] + result.stderr
    assert "t-u002-n04 mlx5_2/P1 t-ew1-p01-leaf11 P4" in links


@pytest.mark.parametrize(
    ("architecture", "last", "first_port", "last_port", "management"),
    [
        ("superpod-b200", 32, "IB1/1/1", "IB1/16/2", "mgmt0"),
        ("superpod-b300-quantum", 72, "sw1p1", "sw36p2", "eth0"),
    ],
)
def test_ufm_takes_the_last_slot_of_unit_1(architecture, last, first_port, last_port, management):
    planned = plan(architecture, units=2)
    assert f"t-u001-n{last}" not in planned.device
    assert {f"t-u001-n{last - 1}", f"t-u002-n{last}"} <= set(planned.device)
    ufm = [c for c in planned.cables if "ufm" in c.a_device and c.network == "east-west"]
    assert [(c.b_device, c.b_port) for c in ufm] == [
        (f"t-ew1-p01-leaf0{n}", last_port) for n in "1234"
    ]
    ports = {
        c.b_port if c.b_device == "t-ew1-p01-leaf01" else c.a_port
        for c in planned.cables_of["t-ew1-p01-leaf01"]
    }
    assert {first_port, management} <= ports


def test_nodes_counts_real_systems():
    sizes = [
        (compute(p).units, sum(d.role == "node" for d in p.devices))
        for p in (plan("superpod-b200", nodes=n) for n in (30, 31, 32, 63))
    ]
    assert sizes == [(1, 30), (1, 31), (2, 32), (2, 63)]


def test_where_leaves_have_spare_ports_ufm_displaces_nothing():
    planned = plan("superpod-gb200", units=1)
    assert sum(device.role == "node" for device in planned.devices) == 144
    assert [c.b_port for c in planned.cables_of["t-ufm01"] if c.network == "east-west"] == [
        "IB1/10/1"
    ] * 2


def test_every_infiniband_port_has_an_ipoib_address_and_no_switch_has_a_config(tmp_path):
    planned = plan("superpod-b200", units=2)
    addresses = {
        (row["device"], row["interface"]): row["address"] for row in rows(planned, "addresses")
    }
    ends = [end for fabric in planned.infiniband for end in fabric.guids if end[1]]
    assert len(ends) == 508 + 63 * 2 + 2 * 2 + 4 * 4
    assert set(ends) <= set(addresses)
    assert addresses["t-u002-n01", "ew2p1"] == "10.136.0.43/16"
    assert addresses["t-u002-n01", "st2"] == "10.80.0.76/14"
    build(planned, tmp_path / "out")
    assert {file.name.split("-")[1] for file in tmp_path.glob("out/switches/*")} == {"ns", "oob"}


def test_only_admin_servers_on_the_storage_fabric_manage_it():
    support = [
        {"name": "jump", "count": 2, "admin": True, "storage": False},
        {"name": "admin", "count": 2, "admin": True},
    ]
    _, storage = plan("superpod-b200", units=1, support=support).infiniband
    assert storage.managers == ("t-admin01", "t-admin02")
