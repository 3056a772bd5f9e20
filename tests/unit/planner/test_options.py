"""What a real site can say, and what comes of it."""

import shutil
from contextlib import suppress
from ipaddress import ip_interface, ip_network

import pytest

from aifactory_iac import InputError, build, check_plan, load_site, plan_site
from tests.support.sites import ROOT, config, plan, rows


@pytest.fixture(scope="module")
def real():
    return plan_site(load_site(ROOT / "inventories/real-site/site.yaml"))


def address(planned, device, interface):
    return next(a.cidr for a in planned.addresses_of[device] if a.interface == interface)


def test_the_default_addresses():
    planned = plan(units=32)
    assert {
        a.interface: a.cidr for a in planned.addresses_of["t-u001-n02"] if "ew" not in a.interface
    } == {
        "mgmt": "10.48.12.12/22",
        "bmc": "10.48.0.13/21",
        "dpu-bmc": "10.48.0.14/21",
        "bond0": "10.64.0.12/22",
        "bond0.1500": "10.80.0.12/22",
    }
    assert address(planned, "t-u009-n01", "ew2p2") == "10.164.0.65/31"
    assert address(planned, "t-ew2-p01-leaf06", "swp1s0") == "10.164.0.64/31"
    assert address(planned, "t-ns-p01-leaf01", "lo") == "10.79.255.254/32"


def test_eight_nvl72_racks_fit_one_slash_16():
    planned = plan("gb300-nvl72", units=8, pools={"site": "10.40.0.0/16"})
    assert check_plan(planned) == []
    for row in rows(planned, "addresses"):
        pool = "10.128.0.0/10" if row["network"] == "east-west" else "10.40.0.0/16"
        assert ip_interface(row["address"]) in ip_network(pool)


def test_one_nvl72_rack_fits_an_east_west_slash_22():
    assert check_plan(plan("gb300-nvl72", units=1, pools={"east_west": "10.200.0.0/22"})) == []


@pytest.mark.parametrize("architecture", ["rtx-pro-2-8-5-200", "hgx-b300", "gb300-nvl72"])
def test_the_smallest_pool_named_is_the_smallest_that_the_formula_fits(architecture):
    for use in plan(architecture, units=6).pools:
        key = use.network.key
        fitting = plan(architecture, units=6, pools={key: f"10.0.0.0/{use.shortest}"})
        assert (check_plan(fitting), fitting.numbered_densely) == ([], ())
        with suppress(InputError):
            smaller = plan(architecture, units=6, pools={key: f"10.0.0.0/{use.shortest + 1}"})
            assert smaller.numbered_densely == (f"pools.{key}",)


def test_reserved_ranges_are_stepped_over():
    reserved = ["10.64.0.0/24", "10.128.0.3", "10.79.255.200-10.79.255.255"]
    planned = plan(units=1, pools={"reserved": reserved})
    assert address(planned, "t-u001-n01", "bond0") == "10.64.4.11/22"
    assert address(planned, "t-u001-n01", "ew1p1") == "10.128.0.65/31"
    assert address(planned, "t-u001-n01", "ew2p1") == "10.132.0.1/31"
    assert address(planned, "t-ns-p01-leaf01", "lo") == "10.79.255.190/32"


def test_vlan_per_rail():
    planned = plan(units=8, east_west={"addressing": "vlan-per-rail"})
    subnets = [s for s in planned.subnets if s.network == "east-west" and s.vlan]
    assert [s.vlan for s in subnets] == list(range(2501, 2517))
    assert not [a for a in planned.addresses if a.cidr.endswith("/31")]
    leaf = config(planned, "t-ew2-p01-leaf01")
    assert leaf["interface"]["swp1s0"]["bridge"]["domain"]["br_default"]["access"] == 2509
    assert list(leaf["bridge"]["domain"]["br_default"]["vlan"]) == ["2509", "2513"]
    assert leaf["interface"]["vlan2509"]["vrf"] == "GPU"


def test_the_ranges(real):
    assert {s.vlan for s in real.subnets} - {0, 310, 320} <= set(range(2000, 2400))
    assert {router.asn for router in real.routers.values()} <= set(range(64512, 65535))


def test_naming_patterns(real):
    assert [d.name for d in real.devices if d.role == "node"][-1] == "ams2-gpu030"


def test_server_groups(real):
    def links(name):
        return [(c.network, c.gbps) for c in real.cables_of[name] if c.network != "oob"]

    assert links("ams2-login02") == [("north-south", 100)] * 2
    assert links("ams2-datasets06") == [("storage", 200)] * 4
    assert links("ams2-checkpoints01") == [("storage", 400)] * 2
    assert links("ams2-homes01") == [("north-south", 100)] * 2
    assert "ams2-datasets07" not in real.device


def test_a_group_grows_without_renumbering_the_next():
    def homes(datasets):
        groups = [{"name": "datasets", "count": datasets}, {"name": "homes", "count": 2}]
        return address(plan(units=1, storage={"groups": groups}), "t-homes01", "bond0")

    assert homes(2) == homes(16) != homes(17)


def test_more_storage_than_a_pair_takes_gets_border_leaves():
    planned = plan(units=2, storage={"groups": [{"name": "big", "count": 300}]})
    assert planned.layout.border_leaves
    assert check_plan(planned) == []


def test_too_little_bandwidth_is_a_warning():
    planned = plan(units=8, uplink={"routing": "static"}, storage={"groups": []})
    assert planned.warnings == (
        "the uplink has 3.12 Gb/s a GPU; the architecture reserves 25",
        "storage has 0 Gb/s a GPU; the architecture reserves 12.5",
    )


def test_a_node_without_gpus_counts_as_one_in_that_warning():
    planned = plan(architecture="cpu", units=2, uplink={"links": 4, "gbps": 100})
    assert planned.warnings == ("the uplink has 12.5 Gb/s a GPU; the architecture reserves 25",)


def test_more_vlans(real):
    leaf = config(real, "ams2-ns-p01-leaf01")
    bonds = {i["description"]: i for i in leaf["interface"].values() if i.get("type") == "bond"}

    def extra(server):
        return {"310", "320"} & set(bonds[server]["bridge"]["domain"]["br_default"]["vlan"])

    assert (extra("ams2-gpu001"), extra("ams2-login01")) == ({"310"}, {"320"})
    assert leaf["interface"]["vlan320"]["vrf"] == "BACKUP"
    announced = leaf["router"]["policy"]["prefix-list"]["INBAND_SUBNETS"]["rule"].values()
    prefixes = {prefix for rule in announced for prefix in rule["match"]}
    assert {"172.30.16.0/24", "172.30.17.0/24"} & prefixes == {"172.30.16.0/24"}


def test_oob_on_its_own_spines_touches_no_other_switch(real):
    ends = {real.device[c.b_device].network for c in real.cables if c.network == "oob"}
    assert ends == {"oob"}


def test_static_routes_to_a_firewall_pair(real):
    leaf = config(real, "ams2-ns-p01-leaf02")
    route = leaf["vrf"]["EXIT"]["router"]["static"]["0.0.0.0/0"]
    assert list(route["via"]) == ["172.30.0.1"]
    assert "neighbor" not in leaf["vrf"]["EXIT"]["router"]["bgp"]
    [bond] = [i for i in leaf["interface"].values() if i.get("description") == "ams2-edge01"]
    vlan = bond["bridge"]["domain"]["br_default"]["access"]
    assert len(bond["bond"]["member"]) == 4
    assert list(leaf["interface"][f"vlan{vlan}"]["ipv4"]["vrr"]["address"]) == ["172.30.0.2/28"]


def test_numbered_bgp_peers():
    uplink = {"peers": [{"asn": 65001}, {"asn": 65002}], "subnet": "172.30.0.0/24"}
    leaf = config(plan(units=1, uplink=uplink), "t-ns-p01-leaf02")
    neighbours = leaf["vrf"]["EXIT"]["router"]["bgp"]["neighbor"]
    assert {peer: n["remote-as"] for peer, n in neighbours.items()} == {
        "172.30.0.3": 65001,
        "172.30.0.7": 65002,
    }
    assert leaf["interface"]["swp9s0"]["ipv4"] == {"address": {"172.30.0.2/31": {}}}
    assert leaf["interface"]["swp9s0"]["vrf"] == "EXIT"


def test_services(real):
    system = config(real, "ams2-oob-p01-leaf01")["system"]
    assert list(system["ntp"]["server"]) == ["ntp1.example.net", "ntp2.example.net"]
    assert list(system["dns"]["server"]) == ["192.0.2.53", "192.0.2.54"]
    assert system["syslog"]["server"] == {
        "logs.example.net": {"port": 601, "protocol": "tcp", "vrf": "mgmt"}
    }


def test_rack_budgets(real):
    assert [d.rack for d in real.devices if d.unit == 1] == ["gpu-u001-1"] * 3 + ["gpu-u001-2"]
    assert {rack.budget.power_kw for rack in real.racks} == {17, 44}


def test_no_rack_holds_both_planes_or_both_halves_of_a_pair():
    planned = plan(units=32)
    rack = {device.name: device.rack for device in planned.devices}
    for attachment in (a for a in planned.attachments if a.segment):
        assert len({rack[switch] for switch, _ in attachment.ends()}) == 2
    planes = [{s.rack for s in planned.switches if s.plane == plane} for plane in (1, 2)]
    assert not planes[0] & planes[1]


def test_the_closest_override_wins_and_null_removes():
    def contact(name):
        return {"system": {"contact": name}}

    nvue = {
        "switches": {"t-ew1-p01-leaf01": {"system": {"contact": "own", "wjh": None}}},
        "roles": {
            "east-west-leaf": contact("both"),
            "leaf": contact("leaf"),
            "all": contact("all"),
        },
    }
    planned = plan(units=5, nvue=nvue)
    switches = ["t-ew1-p01-leaf01", "t-ew1-p01-leaf02", "t-ns-p01-leaf01", "t-ew1-p01-spine01"]
    systems = [config(planned, switch)["system"] for switch in switches]
    assert [system["contact"] for system in systems] == ["own", "both", "leaf", "all"]
    assert ["wjh" in system for system in systems] == [False, True, True, True]


@pytest.fixture
def own(tmp_path):
    shutil.copytree(ROOT / "inventories/own-architecture", tmp_path, dirs_exist_ok=True)
    return tmp_path


def test_an_own_architecture_and_server(own):
    planned = plan_site(load_site(own / "site.yaml"))
    assert check_plan(planned) == []
    assert [d.model for d in planned.devices if d.role == "node"] == ["Acme G8"] * 24


def test_an_own_server_in_a_built_in_architecture(own, site_file):
    (own / "heavy.yaml").write_text("kind: server\nextends: hgx-b300\nmodel: Heavy\npower_kw: 25\n")
    planned = plan_site(load_site(own / site_file("server: heavy\n")))
    assert len({d.rack for d in planned.devices if d.model == "Heavy"}) == 4


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("acme-g8.yaml", "gpus: 8", "gpu: 8", "acme-g8.yaml:3: gpu: unknown key"),
        ("acme-g8.yaml", "gbps: 100", "gbps: 40", "acme-g8.yaml:8: north_south.gbps: the SN5600"),
        ("acme-g8.yaml", "count: 4", "count: 3", "acme-pod.yaml:3: server: the 3 rails of Acme G8"),
        ("acme-g8.yaml", "kind: server", "kind: switch", "acme-g8.yaml:1: kind: it is used as"),
        (
            "acme-g8.yaml",
            "gpus: 8",
            "extends: acme-g8",
            "acme-g8.yaml:3: extends: the files extend",
        ),
        ("acme-pod.yaml", "acme-g8", "acme-g9", "acme-pod.yaml:3: server: there is no server"),
        ("acme-pod.yaml", "leaf: 16", "leaf: 24", "acme-pod.yaml:9: east_west.nodes_per_leaf: 24"),
        (
            "acme-pod.yaml",
            "leaf: 16",
            "leaf: 64",
            "acme-pod.yaml:9: east_west.nodes_per_leaf: a leaf",
        ),
    ],
)
def test_an_error_in_an_own_file_points_there(cli, own, file, old, new, expected):
    (own / file).write_text((own / file).read_text().replace(old, new))
    result = cli("plan", "site.yaml")
    assert result.code == 2
    assert result.err.startswith(expected)


def test_an_override_may_remove_what_only_some_switches_or_an_earlier_override_have(tmp_path):
    nvue = {
        "roles": {"all": {"service": None, "acl": {"ssh": {"rule": {10: {"remark": "jump"}}}}}},
        "switches": {"t-oob-p01-leaf02": {"acl": {"ssh": None}}},
    }
    build(plan(units=1, nvue=nvue, managed_elsewhere=["dhcp"]), tmp_path / "out")
    texts = {file.stem: file.read_text() for file in tmp_path.glob("out/switches/*")}
    assert [name for name, text in texts.items() if "remark: jump" not in text] == [
        "t-oob-p01-leaf02"
    ]
    assert not [name for name, text in texts.items() if "dhcp-relay" in text]
