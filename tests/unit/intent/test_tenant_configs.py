"""What the switches are told for tenants, read back from their final NVUE."""

import random
import subprocess
import sys
from functools import cache
from ipaddress import ip_address, ip_network

import pytest
import yaml
from netaddr import IPSet, cidr_merge

from aifactory_iac import InputError, load_site, plan_site
from aifactory_iac.common.addresses import Prefix, dotted_quad, merge_prefixes, without_prefixes
from aifactory_iac.common.trees import at
from aifactory_iac.intent.nvue import settings, switch_config
from aifactory_iac.outputs.yaml_text import dump
from aifactory_iac.plan import Network, Purpose, SubnetKind
from aifactory_iac.planner.filters import tenant_ranges
from tests.support.locks import LockedSite
from tests.support.sites import plan
from tests.support.tenants import BLUE, RED, many
from tests.support.tenants import shared as with_tenants
from tests.unit.catalog.test_own_catalog import TINY

SERVED = RED | {"reaches": ["storage", "admin"]}
KINDS = {
    "unnumbered": {},
    "numbered": {"uplink": {"subnet": "192.168.0.0/24"}},
    "static": {"uplink": {"routing": "static"}},
    "roce storage": {"storage": {"fabric": "roce"}},
    "consolidated": {"architecture": "rtx-pro-2-8-5-200", "units": 4},
    "reserved": {"pools": {"reserved": ["10.77.0.0/24"]}},
}
RED_NODE, OTHER_RED, BLUE_NODE, OWN_NODE = "t-u001-n01", "t-u002-n01", "t-u003-n01", "t-u003-n04"
OUTSIDE = "198.51.100.7"
IPV4 = ("router", "bgp", "address-family", "ipv4-unicast")


@cache
def site(kind="unnumbered"):
    return with_tenants(SERVED, BLUE, **KINDS[kind])


@cache
def config(planned, switch):
    return switch_config(planned, switch)[1]["set"]


def address(planned, device, network):
    return next(a for a in planned.addresses_of[device] if a.subnet.network is network)


def ip(planned, device, network=Network.NORTH_SOUTH):
    return dotted_quad(address(planned, device, network).ip)


def ingress(planned, device, network=Network.NORTH_SOUTH):
    """The config of the switch that takes a device's packets, and its bond or port."""
    cable = next(c for c in planned.cables_of[device] if c.network is network)
    if network in (Network.OOB, Network.EAST_WEST):
        port = address(planned, device, network).interface
        cable = next(c for c in planned.cables_of[device] if c.a_port == port)
    own = config(planned, cable.b_device)
    bonds = (i for i in own["interface"].values() if cable.b_port in at(i, "bond", "member"))
    return own, next(bonds, own["interface"][cable.b_port])


def passes(own, holder, source, target, service="tcp 5000", *, way="inbound"):
    """`service` is like `udp 53`, or `tcp from 22` for an answer."""
    protocol, *answer, port = service.split()
    ports = {"source-port": 40_000, "dest-port": int(port)}
    if answer:
        ports = {"source-port": int(port), "dest-port": 40_000}

    def matches(match):
        ends = (("source-ip", source), ("dest-ip", target))
        nets = ((match.get(key, "ANY").replace("ANY", "0.0.0.0/0"), end) for key, end in ends)
        layer4 = match.get(protocol, {})
        return (
            all(ip_address(end) in ip_network(net) for net, end in nets)
            and match.get("protocol", protocol) == protocol
            and ("flags" not in layer4 or answer)
            and all(
                any(int(p.split(":")[0]) <= ports[key] <= int(p.split(":")[-1]) for p in listed)
                for key, listed in layer4.items()
                if key in ports
            )
        )

    lists = (
        at(own, "acl", name) for name, ways in sorted(at(holder, "acl").items()) if way in ways
    )
    rules = (rule for acl in lists if acl.get("type") == "ipv4" for rule in acl["rule"].values())
    return next(
        ("permit" in rule["action"] for rule in rules if matches(rule["match"]["ip"])), True
    )


@pytest.mark.thorough
@pytest.mark.parametrize("release", ["5.15", "5.16", "5.17", "5.18"])
def test_nvidias_schema_takes_the_configs(shared, tmp_path, release):
    for number, keys in enumerate(KINDS.values()):
        planned = with_tenants(SERVED, BLUE, cumulus=release, **keys)
        for switch in {(s.network, s.role): s for s in planned.ethernet_switches[::-1]}.values():
            text = dump(switch_config(planned, switch.name))
            (tmp_path / f"{number}-{switch.name}.yaml").write_text(text)
    files = sorted(tmp_path.iterdir())
    command = [sys.executable, shared / "tools/check_nvue.py", *files]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stdout == f"{len(files)} files, 0 problems\n"


@pytest.mark.parametrize(
    ("keys", "tiers"),
    [
        ({"units": 2}, {"leaf"}),
        ({"units": 8}, {"leaf", "spine"}),
        (TINY["site"], {"leaf", "spine", "core"}),
    ],
)
def test_evpn_runs_once_between_the_loopbacks_of_neighbours(tmp_path, keys, tiers):
    for name in TINY.keys() - {"site"}:
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(TINY[name]))
    planned = LockedSite(tmp_path, **keys, tenants=[RED]).plan()
    assert {s.role for s in planned.switches if s.network is Network.EAST_WEST} == tiers
    links = [c for c in planned.cables if c.purpose is Purpose.FABRIC and c.plane]
    assert links
    for name in {
        s.role: s.name for s in planned.switches if s.network is Network.EAST_WEST
    }.values():
        ends = ({c.a_device, c.b_device} for c in links)
        neighbours = {other for both in ends if name in both for other in both - {name}}
        bgp = config(planned, name)["vrf"]["default"]["router"]["bgp"]
        overlay = {n for n, own in bgp["neighbor"].items() if own["peer-group"] == "overlay"}
        assert overlay == {dotted_quad(planned.routers[n].loopback) for n in neighbours}
        assert "l2vpn-evpn" not in bgp["peer-group"]["fabric"]["address-family"]
        assert "aggregate-route" not in bgp["address-family"]["ipv4-unicast"]


def test_a_drain_shuts_the_tenants_bonds_and_keeps_their_filters():
    leaf = "t-ns-p01-leaf01"
    before, after = (
        config(site(), leaf),
        config(with_tenants(SERVED, BLUE, maintenance=[leaf]), leaf),
    )
    port = next(c.b_port for c in site().cables_of[RED_NODE] if c.b_device == leaf)
    assert after["interface"][port]["link"]["state"] == {"down": {}}
    assert (before["acl"], before["vrf"]) == (after["acl"], after["vrf"])


def test_the_fabrics_ports_and_qos_stay_and_tunnels_carry_the_dscp():
    leaf = "t-ew1-p01-leaf01"
    before, after = config(plan(units=8), leaf), config(site(), leaf)
    assert (before["qos"], before["router"]) == (after["qos"], after["router"])
    uplinks = before["vrf"]["default"]["router"]["bgp"]["neighbor"]
    assert all(before["interface"][port] == after["interface"][port] for port in uplinks)
    in_underlay = [n for n, own in after["interface"].items() if "ipv4" in own and "vrf" not in own]
    assert in_underlay == ["lo"]
    assert after["nve"]["vxlan"]["encapsulation"] == {"dscp": {"action": "copy"}}
    assert after["nve"]["vxlan"]["decapsulation"] == {"dscp": {"action": "preserve"}}


@pytest.mark.parametrize("kind", ["unnumbered", "consolidated"])
def test_a_summary_covers_only_rails_of_its_own_leaf_and_vrf(kind):
    planned, seen = site(kind), set()
    rails = [a for a in planned.addresses if a.subnet.kind is SubnetKind.RAIL and a.kind == "link"]
    for leaf in {rail.device for rail in rails}:
        for vrf, own in config(planned, leaf)["vrf"].items():
            for text, how in at(own, *IPV4, "aggregate-route").items():
                covered = {
                    (a.device, a.subnet.vrf) for a in rails if Prefix.parse(text).holds(a.ip)
                }
                assert covered == ({(leaf, vrf)} if how else set())
                seen.add(vrf)
    assert seen == {"GPU", "TENANT1", "TENANT2"}


def test_a_switch_holds_only_the_tenants_that_are_attached_to_it():
    planned = with_tenants(*(own | {"reaches": "storage"} for own in many(12, 11)), units=40)
    for switch in planned.ethernet_switches:
        cables = planned.cables_of[switch.name]
        nodes = {planned.device[c.a_device].tenant for c in cables if c.network is not Network.OOB}
        wanted = {
            t.vrf.name
            for t in planned.tenants
            if t.name in nodes or switch.name in {link.a_device for link in t.uplinks}
        }
        vrfs = {vrf.name for vrf in planned.routers[switch.name].vrfs}
        assert {name for name in vrfs if name.startswith("TENANT")} == wanted


@pytest.mark.parametrize("kind", ["unnumbered", "numbered"])
def test_a_tenant_announces_its_block_alone_on_its_own_subinterfaces(kind):
    planned = site(kind)
    blue = planned.tenant["blue"]
    for link in blue.uplinks:
        own = config(planned, link.a_device)
        sub = own["interface"][f"{link.a_port}.2102"]
        assert (sub["base-interface"], sub["vlan"], sub["vrf"]) == (link.a_port, 2102, "TENANT2")
        bgp = own["vrf"]["TENANT2"]["router"]["bgp"]
        [peer] = [str(ip_network(a, False)[1]) for a in at(sub, "ipv4", "address")] or [
            f"{link.a_port}.2102"
        ]
        assert bgp["neighbor"][peer]["type"] == kind
        policy = bgp["peer-group"]["uplink"]["address-family"]["ipv4-unicast"]["policy"]
        [rule] = own["router"]["policy"]["route-map"][policy["outbound"]["route-map"]][
            "rule"
        ].values()
        listed = own["router"]["policy"]["prefix-list"][rule["match"]["ip-prefix-list"]]["rule"]
        assert [entry["match"] for entry in listed.values()] == [{"10.72.0.0/22": {}}]
        assert "TENANT2" not in own["service"]["dhcp-relay"]


def test_leaks_are_host_routes_and_a_tenants_default_route_stays_out_of_inband():
    planned = site()
    own, _ = ingress(planned, RED_NODE)
    policy = own["router"]["policy"]

    def imported(vrf):
        leak = at(own["vrf"][vrf], *IPV4, "route-import", "from-vrf")
        first, *rest = policy["route-map"][leak["route-map"]]["rule"].values()
        rules = policy["prefix-list"][first["match"]["ip-prefix-list"]]["rule"].values()
        return set(leak["list"]), {prefix for rule in rules for prefix in rule["match"]}, rest

    red = planned.tenant["red"]
    servers = {f"{dotted_quad(a.ip)}/32" for a in red.shared}
    assert imported("TENANT1") == ({"INBAND", "STORAGE"}, servers, [])
    sources, nodes, rest = imported("INBAND")
    assert (sources, nodes) == (
        {"EXIT", "TENANT1"},
        {f"{ip(planned, n.name)}/32" for n in red.nodes},
    )
    assert policy["route-map"]["INBAND_IMPORT"]["rule"]["10"]["match"]["source-vrf"] == "TENANT1"
    assert rest[-1] == {"action": {"permit": {}}, "match": {"source-vrf": "EXIT"}}
    assert nodes < own["vrf"]["TENANT1"]["router"]["static"].keys()
    assert "route-import" not in at(own["vrf"]["TENANT2"], *IPV4)


@pytest.mark.parametrize("kind", KINDS)
def test_a_tenants_bond_passes_its_own_traffic_and_nothing_else(kind):
    planned = site(kind)
    bond, red = ingress(planned, RED_NODE), ip(planned, RED_NODE)
    admin, loopback = ip(planned, "t-admin01"), bond[0]["nve"]["vxlan"]["source"]["address"]
    assert passes(*bond, red, ip(planned, OTHER_RED), "udp 4789")
    assert passes(*bond, red, OUTSIDE)
    assert passes(*bond, red, "10.77.0.9") == (kind == "reserved")
    assert passes(*bond, red, admin, "udp 53")
    assert not passes(*bond, red, admin, "tcp 22")
    assert not passes(*bond, red, loopback, "udp 4789")
    assert not passes(*bond, red, "255.255.255.255", "udp 68")
    for other in (
        ip(planned, BLUE_NODE),
        ip(planned, OWN_NODE),
        ip(planned, OWN_NODE, Network.OOB),
    ):
        assert not passes(*bond, red, other)
        assert not passes(*bond, other, OUTSIDE)
    storage = ip(planned, "t-storage01", Network.STORAGE)
    network = Network.STORAGE if kind == "roce storage" else Network.NORTH_SOUTH
    for node in (RED_NODE, BLUE_NODE):
        source = ip(planned, node, Network.STORAGE)
        assert passes(*ingress(planned, node, network), source, storage) == (node == RED_NODE)


@pytest.mark.parametrize("kind", KINDS)
def test_no_address_of_a_switch_answers_a_tenant(kind):
    planned = site(kind)
    for network in (Network.NORTH_SOUTH, Network.EAST_WEST):
        own, port = ingress(planned, RED_NODE, network)
        source, cpu = ip(planned, RED_NODE, network), own["system"]["control-plane"]
        for target in planned.addresses_of[own["system"]["hostname"]]:
            for service in ("tcp 22", "tcp 179", "udp 161", "udp 4789"):
                packet = source, dotted_quad(target.ip), service
                is_routed = target.subnet.vrf == "TENANT1"
                if is_routed or target.kind == "loopback":
                    assert not (passes(own, port, *packet) and passes(own, cpu, *packet)), packet


@pytest.mark.parametrize("kind", ["unnumbered", "numbered", "static"])
def test_nothing_of_the_sites_comes_back_in_from_the_customer(kind):
    planned = site(kind)
    link = planned.tenant["blue"].uplinks[0]
    own, blue = config(planned, link.a_device), ip(planned, BLUE_NODE)
    way_in = own["interface"]["vlan2102" if kind == "static" else f"{link.a_port}.2102"]
    assert passes(own, way_in, OUTSIDE, blue)
    assert not passes(own, way_in, OUTSIDE, ip(planned, RED_NODE))
    assert not passes(own, way_in, ip(planned, RED_NODE), blue)
    assert not passes(own, way_in, ip(planned, OWN_NODE), blue)
    if kind == "numbered":
        ends = [str(end) for end in ip_network(*way_in["ipv4"]["address"])][::-1]
        cpu = own["system"]["control-plane"]
        assert all(passes(own, cpu, *ends, s) for s in ("tcp 179", "tcp from 179", "udp 3784"))
        assert not passes(own, cpu, *ends, "tcp 22")
        assert not passes(*ingress(planned, BLUE_NODE), *ends, "tcp 179")


def test_only_a_shared_server_reaches_a_tenant_through_the_leak():
    planned = site()
    red, storage = (ip(planned, name, Network.STORAGE) for name in (RED_NODE, "t-storage01"))
    node, own_ip = ingress(planned, OWN_NODE), ip(planned, OWN_NODE, Network.STORAGE)
    assert not any(passes(*node, source, red) for source in (own_ip, storage, OUTSIDE))
    assert not passes(*node, red, storage)
    assert passes(*node, own_ip, storage)
    server = ingress(planned, "t-storage01", Network.STORAGE)
    assert passes(*server, storage, red)
    assert not passes(*server, OUTSIDE, red)
    own, _ = ingress(planned, RED_NODE)
    assert passes(own, own["interface"]["vlan1601"], storage, red, way="outbound")
    assert not passes(own, own["interface"]["vlan1601"], own_ip, red, way="outbound")


def test_an_operators_node_that_claims_an_address_is_sent_nothing_of_a_tenants():
    planned = site()
    names = RED_NODE, "t-storage01", OWN_NODE
    red, storage, node = (ip(planned, name, Network.STORAGE) for name in names)
    own, _ = ingress(planned, OWN_NODE)
    vlan = own, own["interface"]["vlan1500"]
    assert not passes(*vlan, red, storage, way="outbound")
    assert not passes(*vlan, storage, red, way="outbound")
    assert passes(*vlan, storage, node, way="outbound")


def test_a_gateway_stops_what_further_tags_hide_from_a_bonds_list():
    planned = site()
    red, blue, node = (ip(planned, name) for name in (RED_NODE, BLUE_NODE, OWN_NODE))
    own, _ = ingress(planned, RED_NODE)
    reds, operators = (own["interface"][name] for name in ("vlan1101", "vlan1000"))
    assert passes(own, reds, red, OUTSIDE)
    assert not any(passes(own, reds, source, blue) for source in (red, OUTSIDE))
    assert not passes(own, operators, node, red)


def test_a_rail_takes_only_its_own_address():
    planned = site()
    rail = ingress(planned, RED_NODE, Network.EAST_WEST)
    red, other = (ip(planned, name, Network.EAST_WEST) for name in (RED_NODE, OTHER_RED))
    assert passes(*rail, red, other, "udp 4791")
    assert not passes(*rail, other, red, "udp 4791")
    assert not passes(*rail, red, OUTSIDE)
    assert rail[1]["ipv6"] == {"state": "disabled"}


def test_the_management_port_only_answers_the_admin_servers():
    planned = site()
    port, node = ingress(planned, RED_NODE, Network.OOB), ip(planned, RED_NODE, Network.OOB)
    admin, bmcs_side = "10.62.254.11", ip(planned, "t-admin01", Network.OOB)
    assert all(passes(*port, node, admin, s) for s in ("tcp from 22", "udp 123", "tcp 8080"))
    assert not any(passes(*port, node, admin, s) for s in ("tcp 22", "udp 67", "udp 514"))
    assert passes(*port, "0.0.0.0", "255.255.255.255", "udp 67")
    for other in (bmcs_side, ip(planned, BLUE_NODE, Network.OOB), "10.56.0.1", OUTSIDE):
        assert not passes(*port, node, other, "tcp from 22")
        assert not passes(*port, other, admin, "udp 123")
    assert not passes(*ingress(planned, OWN_NODE, Network.OOB), admin, node, "tcp 22")
    relayed = port[0]["service"]["dhcp-relay"]["HOSTS"]["downstream-interface"]
    assert any(port[0]["interface"][name] is port[1] for name in relayed)


def test_a_tenants_bmc_and_dpu_reach_the_admin_servers_and_nothing_else_in_oob():
    planned = with_tenants(RED, architecture="gb300-nvl72", units=3)
    admin, ports = ip(planned, "t-admin01", Network.OOB), planned.device[RED_NODE].controllers
    others = [ip(planned, name, Network.OOB) for name in ("t-oob-p01-leaf01", "t-u003-n01")]
    cables = {c.a_port: c for c in planned.cables_of[RED_NODE] if c.a_port in ports}
    own = [a for a in planned.addresses_of[RED_NODE] if a.subnet.vrf == "OOB"]
    assert len(own) > len(cables)
    for end in own:
        cable = cables.get(end.interface) or cables["dpu-bmc"]
        leaf, source = config(planned, cable.b_device), dotted_quad(end.ip)
        port = leaf, leaf["interface"][cable.b_port]
        assert passes(*port, source, admin, "tcp from 443")
        assert passes(*port, "0.0.0.0", "255.255.255.255", "udp 67")
        assert not passes(*port, source, "255.255.255.255", "udp 68")
        assert not passes(*port, others[0], admin)
        neighbours = dotted_quad(end.ip + 7), dotted_quad(end.subnet.gateway)
        assert not any(passes(*port, source, other) for other in (*others, *neighbours))


uncopied = cache(settings)


def changed_switches(before, after):
    return {name for name in after.routers if uncopied(before, name) != uncopied(after, name)}


def cabled_to(planned, node):
    return {cable.b_device for cable in planned.cables_of[node]}


@pytest.mark.parametrize("locked", [False, True])
@pytest.mark.parametrize(
    "keys", [{}, pytest.param({"storage": {"fabric": "roce"}}, marks=pytest.mark.thorough)]
)
def test_a_move_changes_only_the_switches_of_that_node(tmp_path, keys, locked):
    """The last moves take the operator's last node out of the pod, and bring it back."""
    red = {"name": "red", "id": 1, "units": list(range(1, 19)), "reaches": "storage", "uplinks": 2}
    blue = {"name": "blue", "id": 2, "units": [19], "uplinks": 2}

    def tenants(reds, blues):
        return [red | {"nodes": f"t-u020-n[{reds}]"}, blue | {"nodes": f"t-u020-n[{blues}]"}]

    folder = LockedSite(tmp_path, name="t", units=20, tenants=tenants("01", "03"), **keys)
    before = folder.lock() if locked else folder.plan()
    for node, owners in (
        ("02", ("01,02", "03")),
        ("02", ("01", "02,03")),
        ("04", ("01", "02,03,04")),
        ("04", ("01", "02,03")),
    ):
        folder.edit(tenants=tenants(*owners))
        after = folder.accept() if locked else folder.plan()
        assert set() < changed_switches(before, after) <= cabled_to(after, f"t-u020-n{node}")
        before = after


def test_a_new_tenant_changes_only_its_own_switches():
    green = {"name": "green", "id": 300, "nodes": "t-u020-n01"}
    before, after = with_tenants(RED, units=20), with_tenants(RED, green, units=20)
    border = {link.a_device for link in after.tenant["green"].uplinks}
    assert changed_switches(before, after) <= cabled_to(after, "t-u020-n01") | border


def test_a_vlan_has_as_many_subnets_as_the_lock_gave_it(tmp_path):
    folder = LockedSite(tmp_path, name="t", units=16, tenants=[RED])
    folder.lock()
    for last in (6, 16):
        planned = folder.edit(tenants=[RED | {"units": list(range(1, last + 1))}]).accept()
    seen = set()
    for node in planned.tenant["red"].nodes:
        own, bond = ingress(planned, node.name)
        subnet = address(planned, node.name, Network.NORTH_SOUTH).subnet
        gateways = own["interface"]["vlan1101"]["ipv4"]["vrr"]["address"]
        assert f"{dotted_quad(subnet.gateway)}/{subnet.prefix.length}" in gateways
        assert passes(own, bond, ip(planned, node.name), OUTSIDE)
        seen.add(tuple(gateways))
    assert ("10.68.0.33/27", "10.68.0.65/26") in seen


def test_more_vrfs_than_a_switch_holds_are_refused_at_a_tenants_line(tmp_path):
    lines = [f"  - {{name: team{n}, id: {n}}}" for n in range(1, 254)]
    file = tmp_path / "site.yaml"
    head = ["format: 1", "name: t", "architecture: hgx-b300", "units: 2", "tenants:"]
    file.write_text("\n".join([*head, *lines[:251]]))
    assert max(len(router.vrfs) for router in plan_site(load_site(file)).routers.values()) == 254
    file.write_text("\n".join([*head, *lines]))
    with pytest.raises(InputError) as refusal:
        plan_site(load_site(file))
    assert "site.yaml:258" in str(refusal.value)
    assert "needs 257 VRFs, and the SN5600 holds 255" in str(refusal.value)


@pytest.mark.parametrize(
    ("key", "limit", "noun"),
    [
        ("vlans", 12, "VLANs, each with a VNI"),
        ("acl_rules", 500, "ACL rules"),
        ("routes", 150, "routes"),
    ],
)
def test_each_limit_is_the_catalogs(tmp_path, key, limit, noun):
    (tmp_path / "small.yaml").write_text(f"kind: switch\nextends: sn5600\n{key}: {limit}\n")
    folder = LockedSite(tmp_path, name="t", units=8, switch="small")
    says = f"{noun}, and the SN5600 holds {limit}"
    folder.plan()
    with pytest.raises(InputError, match=rf"site.yaml:\d+: tenants\[\d\]: with .* {says}"):
        folder.edit(tenants=[SERVED, BLUE]).plan()


def test_hundreds_of_small_tenants_fit():
    planned = with_tenants(*(own | {"reaches": "storage"} for own in many(300, 1)), units=80)
    assert not [warning for warning in planned.warnings if "holds only" in warning]
    assert max(len(router.tenants) for router in planned.routers.values()) < 200


def test_the_tenants_ranges_hold_theirs_and_none_of_the_operators():
    pool = Prefix.parse("10.0.0.0/16")
    operators = [Prefix.parse("10.0.0.0/18"), Prefix.parse("10.0.64.0/20")]
    strays = [Prefix.parse("10.0.96.0/24")]
    assert list(map(str, tenant_ranges(pool, operators, strays))) == [
        "10.0.96.0/19",
        "10.0.128.0/18",
    ]


def test_prefixes_merge_and_subtract_as_in_netaddr():
    dice = random.Random(1)
    for _ in range(200):
        some, holes = (
            [Prefix.around(dice.randrange(256), dice.randint(26, 32)) for _ in range(count)]
            for count in (20, 3)
        )
        merged = merge_prefixes(some)
        assert [own.cidr for own in merged] == cidr_merge([own.cidr for own in some])
        left = IPSet(own.cidr for own in some) - IPSet(own.cidr for own in holes)
        assert [own.cidr for own in without_prefixes(merged, holes)] == left.iter_cidrs()
