"""The switch configs: valid for each release, complete, and true to the cables."""

import re
import subprocess
import sys
from ipaddress import ip_interface, ip_network

import pytest
import yaml

from aifactory_iac import Site, build, load_site, plan_site, switch_config
from aifactory_iac.outputs.yaml_text import dump
from tests.support.sites import ROOT, config, plan

KINDS_OF_SITE = [
    {"architecture": "rtx-pro-2-8-5-200", "units": 2},
    {"architecture": "rtx-pro-2-4-3-200", "units": 1, "east_west": {"addressing": "vlan-per-rail"}},
    {"architecture": "rtx-pro-2-2-1-na", "units": 1, "uplink": {"subnet": "172.30.0.0/24"}},
    {"architecture": "hgx-b300", "units": 5, "east_west": {"addressing": "vlan-per-rail"}},
    {"architecture": "gb300-nvl72", "units": 3},
    {"architecture": "superpod-b300-spectrum", "nodes": 2},
    {"architecture": "superpod-gb200", "nodes": 2},
    {"architecture": "gb300-nvl72", "units": 1, "grow_to": 120, "switch": "sn5610"},
]


@pytest.mark.parametrize(
    "release",
    ["5.16", *(pytest.param(r, marks=pytest.mark.thorough) for r in ("5.15", "5.17", "5.18"))],
)
def test_nvidias_schema_takes_every_config(shared, tmp_path, release):
    real = load_site(ROOT / "inventories/real-site/site.yaml").model_dump(exclude_unset=True)
    for number, keys in enumerate([*KINDS_OF_SITE, real]):
        site = Site(**{"format": 1, "name": "t", **keys, "cumulus": release})
        build(plan_site(site), tmp_path / str(number))
    # The larger sites have hundreds of like switches; the first two of each kind stand for them.
    files = sorted(tmp_path.glob("*/switches/*.yaml"))
    files = [file for file in files if not re.search(r"(spine|core|leaf)(?!0[12]\.)", file.name)]
    assert f"version: Cumulus Linux {release}.0\n" in files[0].read_text()
    command = [sys.executable, shared / "tools/check_nvue.py", *files]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stdout == f"{len(files)} files, 0 problems\n"


def paths(tree, path=""):
    for key, value in tree.items():
        yield f"{path}/{key}"
        if isinstance(value, dict):
            yield from paths(value, f"{path}/{key}")


# The end of a path in NVIDIA's 5.13 configs, and of the same setting in ours.
FEATURES = {
    "/link/breakout/2x/lanes-per-port": None,
    "/link/breakout/4x/lanes-per-port": None,
    "/link/breakout/8x/lanes-per-port": None,
    "/link/breakout/disabled": None,
    "/bfd/enable": "/bfd/profile",
    "/address-family/l2vpn-evpn": None,
    "/evpn/multihoming/segment/local-id": None,
    "/evpn/multihoming/segment/mac-address": None,
    "/evpn/multihoming/uplink": None,
    "/bond/lacp-bypass": None,
    "/ip/vrr/address": "/ipv4/vrr/address",
    "/route-import/from-vrf/route-map": None,
    "/policy/outbound/route-map": None,
    "/route-export/to-evpn": None,
    "/service/dhcp-relay": None,
    "/nve/vxlan/encapsulation/dscp": None,
    "/qos/roce/mode": None,
    "/qos/traffic-pool/roce-lossless": None,
    "/qos/pfc-watchdog/state": None,
    "/eth0/ip/vrf": "/eth0/vrf",
    "/service/ntp": "/system/ntp/server",
    "/system/api/state": None,
    "/control-plane/acl/acl-default-dos/inbound": None,
    "/control-plane/acl/acl-default-whitelist/inbound": None,
    "/system/telemetry/histogram/egress-buffer": None,
    "/telemetry/histogram/counter/counter-type": None,
    "/system/wjh/channel": None,
}


@pytest.mark.parametrize("design", ["2-4-3-200", "2-8-5-200", "2-8-9-400"])
def test_ours_has_what_nvidias_has(shared, design):
    text = (shared / "data/era" / design / "core-01.yaml").read_text()
    theirs = list(paths(yaml.safe_load(text)[1]["set"]))
    ours = list(paths(config(plan("rtx-pro-2-8-5-200", units=4), "t-ns-p01-leaf01")))
    for old, new in FEATURES.items():
        assert any(path.endswith(old) for path in theirs), old
        assert any(path.endswith(new or old) for path in ours), old


@pytest.fixture(scope="module", params=KINDS_OF_SITE[:-1], ids=lambda keys: keys["architecture"])
def configured(request):
    planned = plan(**request.param)
    return planned, {
        switch.name: config(planned, switch.name) for switch in planned.ethernet_switches
    }


def test_each_cabled_port_names_its_peer_and_is_split_for_its_speed(configured):
    planned, configs = configured
    for cable in planned.cables:
        ends = (cable.a_device, cable.a_port), (cable.b_device, cable.b_port)
        for (name, port), peer in (ends, ends[::-1]):
            if name not in configs:
                continue
            interfaces = configs[name]["interface"]
            assert interfaces[port]["description"] == " ".join(peer)
            if cable.gbps > 1:
                assert interfaces[port]["link"]["speed"] == f"{cable.gbps}G"
                assert interfaces[port]["link"]["mtu"] == 9216
            if "s" in port[1:]:
                cage = interfaces[port.rpartition("s")[0]]
                assert list(cage["link"]["breakout"]) == [f"{800 // cable.gbps}x"]


def test_each_link_between_switches_has_a_session_at_both_ends(configured):
    planned, configs = configured
    bgp = {name: own["vrf"]["default"]["router"]["bgp"] for name, own in configs.items()}
    links = [c for c in planned.cables if c.gbps > 1 and {c.a_device, c.b_device} <= set(configs)]
    sessions = {(name, port) for name, own in bgp.items() for port in own["neighbor"]}
    assert sessions == {e for c in links for e in ((c.a_device, c.a_port), (c.b_device, c.b_port))}
    for cable in links:
        one, other = (configs[n]["router"]["bgp"] for n in (cable.a_device, cable.b_device))
        assert one["autonomous-system"] != other["autonomous-system"]
        assert bgp[cable.a_device]["peer-group"] == bgp[cable.b_device]["peer-group"]


def test_both_switches_of_a_pair_agree_on_each_bond(configured):
    planned, configs = configured
    views = {}
    for own in configs.values():
        for bond in (i for i in own["interface"].values() if i["type"] == "bond"):
            segment = bond["evpn"]["multihoming"]["segment"]["local-id"]
            views.setdefault(segment, []).append(
                (bond["description"], bond["evpn"], bond["bridge"])
            )
    servers = {d.name for d in planned.devices if d.role in ("node", "support", "ufm", "storage")}
    assert {pair[0][0] for pair in views.values()} == servers
    assert all(len(pair) == 2 and pair[0] == pair[1] for pair in views.values())


def vrfs_behind(configs, cable):
    """The VRFs that a server's port is in, read from the switch's config alone."""
    interfaces = configs[cable.b_device]["interface"]
    bonds = (i for i in interfaces.values() if cable.b_port in i.get("bond", {}).get("member", ()))
    port = next(bonds, interfaces[cable.b_port])
    if "bridge" not in port:
        return {port.get("vrf", "default")}
    bridge = port["bridge"]["domain"]["br_default"]
    vlans = bridge["vlan"] if "vlan" in bridge else [bridge["access"]]
    return {interfaces[f"vlan{vlan}"]["vrf"] for vlan in vlans}


def test_admin_servers_share_a_vrf_with_every_bmc_and_no_other_server_does(configured):
    planned, configs = configured
    bmcs = [c for c in planned.cables if "bmc" in c.a_port or c.a_port in ("eth0", "mgmt0")]
    assert {vrf for cable in bmcs for vrf in vrfs_behind(configs, cable)} == {"OOB"}
    for server in (d for d in planned.devices if d.role in ("node", "support")):
        cables = [c for c in planned.cables_of[server.name] if "bmc" not in c.a_port]
        cables = [cable for cable in cables if cable.b_device in configs]
        vrfs = {vrf for cable in cables for vrf in vrfs_behind(configs, cable)}
        assert ("OOB" in vrfs) == server.name.startswith("t-admin")
        assert "HOSTS" in vrfs


def test_only_inband_and_exit_leak(configured):
    _, configs = configured
    leaks = {
        (name, source)
        for own in configs.values()
        for name, vrf in own["vrf"].items()
        for source in vrf["router"]["bgp"]["address-family"]["ipv4-unicast"]
        .get("route-import", {})
        .get("from-vrf", {})
        .get("list", ())
    }
    assert leaks == {("INBAND", "EXIT"), ("EXIT", "INBAND")}


def test_oob_leaves_relay_dhcp_to_the_admin_servers_with_option_82():
    relay = config(plan(units=6), "t-oob-p01-leaf03")["service"]["dhcp-relay"]
    assert list(relay["OOB"]["server-group"]["admin-oob"]["server"]) == [
        "10.62.255.11",
        "10.62.255.12",
    ]
    assert list(relay["HOSTS"]["downstream-interface"]) == ["vlan2002"]
    assert relay["OOB"]["agent"]["use-pif-circuit-id"] == {"state": "enabled"}


def test_a_leaf_announces_one_summary_a_rail_and_a_spine_none():
    planned = plan(units=16)

    def summaries(switch):
        family = config(planned, switch)["vrf"]["default"]["router"]["bgp"]["address-family"]
        return list(family["ipv4-unicast"].get("aggregate-route", ()))

    assert summaries("t-ew1-p01-leaf05") == ["10.128.0.64/26", "10.144.0.64/26"]
    assert summaries("t-ew1-p01-spine01") == []
    for address in planned.addresses_of["t-ew1-p01-leaf05"]:
        inside = any(ip_interface(address.cidr) in ip_network(s) for s in summaries(address.device))
        assert inside == address.interface.startswith("swp")


def test_consolidated_east_west_is_routed_in_its_own_vrf():
    leaf = config(plan("rtx-pro-2-8-5-200", units=1), "t-ns-p01-leaf01")
    assert leaf["interface"]["swp1s0"]["vrf"] == "GPU"
    family = leaf["vrf"]["GPU"]["router"]["bgp"]["address-family"]["ipv4-unicast"]
    assert list(family["aggregate-route"]) == ["10.128.0.0/26", "10.160.0.0/26"]
    assert leaf["interface"]["swp64s0"]["router"]["adaptive-routing"] == {"state": "enabled"}


def test_adaptive_routing_is_on_east_west_and_the_storage_class_on_north_south():
    planned = plan(units=9)
    for switch in planned.switches:
        own = config(planned, switch.name)
        ports = [i for i in own["interface"].values() if "speed" in i.get("link", ())]
        for port in ports:
            assert ("router" in port) == (switch.network == "east-west" and "ipv4" not in port)
        assert ("adaptive-routing" in own["router"]) == (switch.network == "east-west")
        assert ("mapping" in own.get("qos", ())) == (switch.network == "north-south")
    qos = config(planned, "t-ns-p01-spine01")["qos"]
    assert qos["mapping"]["default-global"]["dscp"] == {"34": {"switch-priority": 4}}
    assert list(qos["pfc"]["default-global"]["switch-priority"]) == ["3", "4"]


def test_changing_a_returned_config_changes_no_other():
    planned = plan(units=1)
    before = dump(switch_config(planned, "t-ns-p01-leaf02"))
    config(planned, "t-ns-p01-leaf01")["interface"]["swp1s0"]["link"]["mtu"] = 1500
    assert dump(switch_config(planned, "t-ns-p01-leaf02")) == before
