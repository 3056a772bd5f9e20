"""Each way that a site's own NVUE can stop packets, or make RoCE lossy, is found and named."""

import re

import pytest

from aifactory_iac import check_plan
from aifactory_iac.checks.configs import Configs
from aifactory_iac.checks.nvue_schema import check_against_schema
from aifactory_iac.checks.proofs.routing import routing
from aifactory_iac.checks.validation import validate
from tests.support.sites import config, nvue, plan

NS, OOB, EW, SPINE = "t-ns-p01-leaf01", "t-oob-p01-leaf01", "t-ew1-p01-leaf01", "t-ew1-p01-spine01"
BGP = "vrf default router bgp"
IPV4 = "address-family ipv4-unicast"
GROUP, PEER = f"{BGP} peer-group fabric", f"{BGP} neighbor swp64s1"
INBAND, EXIT = "vrf INBAND router bgp", "vrf EXIT router bgp"
DENY = "router policy route-map NO rule 10 action deny"
NOT_RAILS = (
    "router policy prefix-list P rule 10 action=permit;"
    "router policy prefix-list P rule 10 match 10.128.0.0/9 max-prefix-len=32;"
    "router policy route-map NO rule 10 match ip-prefix-list=P;"
    f"{DENY}; router policy route-map NO rule 20 action permit"
)
ACL = "acl A type=ipv4; acl A rule 10"
WEIGHTS = "router policy route-map WEIGHTED_ECMP rule 10 set"
REMARK = "qos remark default-global"
RAIL, BOND, SVI = "interface swp1s0", "interface bond1s0", "interface vlan1000"


def overridden(switch, lines, **keys):
    section = "switches" if switch.startswith("t-") else "roles"
    planned = plan(**{"units": 1, **keys}, nvue={section: {switch: nvue(lines)}})
    check_against_schema(planned.site)
    return planned


def found(planned):
    """By the end of each finding's name, the number of links that it stops."""
    proof, dead = routing(Configs(planned, every=False))
    return {_plain(fault.name): len(dead[fault.name]) for fault in proof.faults}


def _plain(name):
    return re.sub(r"/[0-9a-f]{6}$", "", name.split("/", 2)[2])


# A lone east-west leaf has 16 rails and 16 links to its partner.
STOPS = [
    (EW, f"{RAIL} link state down", "port-down/swp1s0", 1),
    (NS, f"{BOND} link state down", "port-down/bond1s0", 1),
    (NS, f"{SVI} link state down", "port-down/vlan1000", 4),
    (EW, f"{RAIL} vrf=NOWHERE; vrf NOWHERE table=auto", "wrong-vrf/swp1s0", 1),
    (EW, "interface swp64s1 vrf=mgmt", "wrong-vrf/swp64s1", 1),
    (EW, f"{RAIL} ipv4=null", "no-address/swp1s0", 1),
    (EW, "interface eth0 ipv4 gateway=null", "no-gateway/eth0", 1),
    (EW, f"{RAIL} ipv4 forward=disabled", "forwarding-off/swp1s0", 1),
    (EW, "interface swp64s1 ipv6 state=disabled", "ipv6-off/swp64s1", 1),
    (EW, f"{RAIL} bridge domain br_default access=1", "not-routed/swp1s0", 1),
    (EW, "interface bond9 bond member swp64s1", "not-routed/bond9", 1),
    (EW, f"{RAIL} link mtu=1500", "mtu/swp1s0/1500", 0),
    (NS, "interface swp64s1 link mtu=9000", "mtu/swp64s1/9000", 0),
    (NS, f"{BOND} bond mode=static", "bond/bond1s0", 1),
    (NS, f"{BOND}=null", "bond/bond1s0", 1),
    (NS, f"{BOND} bridge domain br_default untagged=1010", "no-vlan-1000/bond1s0", 1),
    (NS, f"{BOND} bridge domain br_default vlan 1500=null", "no-vlan-1500/bond1s0", 0),
    (EW, "router bgp state=disabled", "bgp-off", 16),
    (EW, f"{BGP} state=disabled", "bgp-off/default", 16),
    (EW, f"{BGP} {IPV4} state=disabled", "ipv4-off/default", 16),
    (EW, f"{PEER}=null", "session-off/swp64s1", 1),
    (EW, f"{PEER} state=disabled", "session-off/swp64s1", 1),
    (EW, f"{GROUP} shutdown=enabled", "session-off", 16),
    (EW, f"{GROUP} remote-as=internal", "remote-as", 16),
    (EW, f"{PEER} remote-as=65000", "remote-as/swp64s1/65000", 1),
    (EW, f"{GROUP} {IPV4} state=disabled", "no-ipv4", 16),
    (EW, f"{GROUP} capabilities extended-nexthop=disabled", "no-ipv4", 16),
    ("east-west", f"{GROUP} passive-mode=enabled", "both-passive", 32),
    (EW, f"{GROUP} password=secret:bgp", "password", 16),
    (EW, f"{GROUP} {IPV4} policy inbound route-map=NO; {DENY}", "filtered-inbound", 16),
    (EW, f"{GROUP} {IPV4} policy outbound route-map=NO; {NOT_RAILS}", "filtered-outbound", 16),
    (EW, f"{GROUP} {IPV4} prefix-limits inbound maximum=1", "prefix-limit/1", 16),
    (EW, f"{BGP} {IPV4} redistribute=null", "not-announced/default", 16),
    (EW, f"{BGP} {IPV4} redistribute connected route-map=NO; {DENY}", "not-announced/default", 0),
    (EW, f"{BGP} {IPV4} rib-filter=NO; {NOT_RAILS}", "not-installed/default", 0),
    (
        EW,
        f"vrf default router rib ipv4 fib-filter route-map=NO; {DENY}",
        "not-installed/default",
        0,
    ),
    (
        EW,
        "vrf default router static 10.128.0.0/28 via blackhole type=blackhole",
        "static-route/10.128.0.0/28",
        0,
    ),
    (
        EW,
        f"{BGP} {IPV4} aggregate-route 10.0.0.0/8 summary-only=enabled",
        "aggregate/10.0.0.0/8",
        0,
    ),
    (OOB, "evpn state=disabled", "evpn-off", 2),
    (OOB, "nve vxlan state=disabled", "evpn-off", 2),
    (OOB, f"{BGP} address-family l2vpn-evpn state=disabled", "evpn-off", 2),
    (OOB, f"{GROUP} address-family l2vpn-evpn state=disabled", "no-evpn", 2),
    (
        OOB,
        f"{GROUP} address-family l2vpn-evpn policy inbound route-map=NO; {DENY}",
        "filtered-l2vpn-evpn-inbound",
        0,
    ),
    (OOB, "nve vxlan source address=192.0.2.1", "vxlan-source", 2),
    (NS, "nve vxlan flooding state=disabled", "flooding-off", 0),
    (NS, "evpn multihoming state=disabled", "multihoming-off", None),
    (NS, "vrf INBAND evpn state=disabled", "no-vni/INBAND", None),
    (NS, "bridge domain br_default vlan 1000 vni=null", "no-vni/1000", 4),
    (NS, f"{INBAND} {IPV4} route-export=null", "not-exported/INBAND", None),
    (NS, f"{INBAND} route-import from-evpn route-target 65000:7", "route-target/INBAND", 0),
    (NS, f"{SVI} ipv4 vrr state=disabled", "no-gateway/vlan1000", 4),
    (NS, f"{EXIT} state=disabled", "bgp-off/EXIT", 2),
    (NS, f"{EXIT} peer-group uplink shutdown=enabled", "session-off", 2),
    (NS, f"{INBAND} {IPV4} route-import=null", "no-exit/INBAND", 2),
    (NS, "router policy route-map FROM_OUTSIDE rule 20=null", "no-exit/FROM_OUTSIDE", 2),
    (EW, f"{WEIGHTS} community no-advertise", "sets-community/WEIGHTED_ECMP", 0),
    (EW, f"{WEIGHTS} ip-nexthop=192.0.2.1", "sets-ip-nexthop/WEIGHTED_ECMP", 0),
    (EW, f"{PEER} {IPV4} weight=100", "steered/swp64s1/100", 0),
    (EW, f"{GROUP} local-as asn=65000", "steered/65000", 0),
    (EW, f"{BGP} {IPV4} admin-distance external=255", "not-installed/default/255", 16),
    (EW, f"{BGP} {IPV4} network 10.132.0.0/28", "foreign-network/10.132.0.0/28", 0),
    (OOB, f"{BGP} path-selection=null", "one-path", 0),
    ("oob", "router bgp router-id=192.0.2.1", "router-id", 0),
    (NS, "nve vxlan port=8472", "vxlan-port/8472", 0),
    (NS, "system global fabric-mac=00:00:5e:00:01:07", "gateway-mac", 0),
    (NS, "nve vxlan flooding=null", "flooding-off", 0),
    (NS, "nve vxlan flooding head-end-replication=null", "flooding-off", 0),
    (NS, "nve vxlan arp-nd-suppress=disabled", "no-arp-suppression", 0),
    (NS, "interface br_default link state down", "port-down/br_default", None),
    ("north-south", f"{BOND} evpn=null", "no-segment/bond1s0", 2),
    (NS, "service dhcp-relay=null", "no-dhcp-relay/INBAND", 0),
    (NS, "vrf INBAND router static 0.0.0.0/0 via blackhole type=blackhole", "no-way-out/INBAND", 0),
    (
        NS,
        f"{EXIT} peer-group uplink {IPV4} policy inbound prefix-list=N;"
        "router policy prefix-list N rule 10 action=deny;"
        "router policy prefix-list N rule 10 match any",
        "no-exit/N",
        2,
    ),
    (NS, "qos mapping untrusted trust=l3", "trusted-uplink", 0),
    (NS, f"{ACL} action deny; interface vlan1500 acl A inbound", "acl-A/vlan1500", 0),
    (EW, f"acl A type=mac; acl A rule 10 action deny; {RAIL} acl A inbound", "acl-A/swp1s0", 1),
    (EW, f"{ACL} action set dscp=0; {RAIL} acl A inbound", "acl-A/swp1s0", 0),
    (EW, f"{ACL} action deny; {ACL} match ip dscp=26; {RAIL} acl A inbound", "acl-A/swp1s0", 1),
    (EW, "qos mapping default-global dscp 24,26 switch-priority=0", "dscp", 0),
    (EW, f"{REMARK} rewrite=l3; {REMARK} switch-priority 3 dscp=0", "remark", 0),
    (EW, "qos traffic-pool default-lossy switch-priority 3", "lossy-pool/3", 0),
    (EW, "qos congestion-control default-global traffic-class 3 red=enable", "no-ecn", 0),
    (
        EW,
        f"qos egress-shaper s port-max-rate=1000; {RAIL} qos egress-shaper profile=s",
        "shaped/swp1s0",
        0,
    ),
    (EW, "qos=null", "lossy", 0),
    (EW, "qos roce mode=lossy", "lossy", 0),
    (EW, "qos pfc default-global switch-priority 5", "no-pfc", 0),
    (EW, "qos pfc default-global tx=disable", "no-pfc", 0),
    (NS, "qos pfc default-global switch-priority 4=null", "no-pfc", 0),
    (NS, f"{BOND} qos pfc profile=untrusted", "no-pfc/bond1s0", 0),
    (EW, f"{RAIL} qos link-pause profile=p; qos link-pause p rx=enable", "no-pfc/swp1s0", 0),
    (EW, "qos mapping default-global trust=l2", "dscp", 0),
    (EW, "qos mapping default-global dscp 26 switch-priority=0", "dscp", 0),
    (NS, "nve vxlan encapsulation dscp action=set", "dscp/vxlan", 0),
    (EW, f"{ACL} action deny; {RAIL} acl A inbound", "acl-A/swp1s0", 1),
    (
        EW,
        f"{ACL} action deny; acl A rule 10 match ip protocol=udp;"
        f"acl A rule 10 match ip udp dest-port 4791; {RAIL} acl A outbound",
        "acl-A/swp1s0",
        1,
    ),
    (
        EW,
        f"{ACL} action permit; acl A rule 10 match ip source-ip=192.0.2.0/24;"
        f"acl A rule 20 action deny; {RAIL} acl A inbound",
        "acl-A/swp1s0",
        1,
    ),
]


@pytest.mark.parametrize(("switch", "lines", "name", "links"), STOPS, ids=lambda v: str(v)[-48:])
def test_what_stops_packets_is_found(switch, lines, name, links):
    stops = found(overridden(switch, lines))
    assert name in stops
    assert stops[name] == links if links is not None else stops[name] > 4


HARMLESS = [
    (EW, f"{WEIGHTS} community 65000:1"),
    ("all", "nve vxlan port=8472"),
    (NS, "vrf EXIT router static 10.64.0.0/12 via blackhole type=blackhole"),
    (EW, f"{GROUP} passive-mode=enabled"),
    ("east-west", f"{GROUP} password=secret:bgp"),
    (EW, f"{GROUP} {IPV4} prefix-limits inbound maximum=1000"),
    (EW, f"{GROUP} timers keepalive=1; {GROUP} timers hold=3"),
    (EW, f"{RAIL} link mtu=9000"),
    (EW, "vrf default router static 192.0.2.0/24 via blackhole type=blackhole"),
    (EW, f"{ACL} action deny; acl A rule 10 match ip protocol=tcp; {RAIL} acl A inbound"),
    (EW, "qos roce mode=lossless-single-ipool"),
    (NS, f"{GROUP} {IPV4} policy inbound route-map=NO; {NOT_RAILS}"),
    (NS, f"{INBAND} route-import from-evpn route-target auto"),
    (NS, "router policy prefix-list INBAND_SUBNETS rule 10=null"),
]


@pytest.mark.parametrize(("switch", "lines"), HARMLESS, ids=lambda value: str(value)[-48:])
def test_what_stops_nothing_passes(switch, lines):
    assert check_plan(overridden(switch, lines)) == []


def test_a_filter_is_judged_by_the_routes_that_must_cross_it():
    """A leaf may announce its own rails alone. A spine that did so would cut off the others."""
    lines = f"{GROUP} {IPV4} policy outbound prefix-list=OWN;" + ";".join(
        f"router policy prefix-list OWN rule {n} action=permit;"
        f"router policy prefix-list OWN rule {n} match {prefix}"
        for n, prefix in enumerate(plan(units=9).routers[EW].summaries, 1)
    )
    assert found(overridden(EW, lines, units=9)) == {}
    assert list(found(overridden(SPINE, lines, units=9))) == ["filtered-outbound"]


def test_the_way_to_a_firewall_is_read_too():
    static = {"uplink": {"routing": "static"}}
    assert "0.0.0.0/0" in config(plan(units=1, **static), NS)["vrf"]["EXIT"]["router"]["static"]
    assert "no-way-out/EXIT" in found(overridden(NS, "vrf EXIT router static=null", **static))


def test_an_anti_spoofing_list_on_an_uplink_passes():
    port = next(c.a_port for c in plan(units=1).cables_of[NS] if c.purpose == "uplink")
    rules = f"{ACL} action deny; {ACL} match ip source-ip=10.64.0.0/12; acl A rule 20 action permit"
    assert found(overridden(NS, f"{rules}; interface {port} acl A inbound")) == {}
    assert found(overridden(NS, f"{rules}; interface {port} acl A outbound"))


@pytest.mark.parametrize(
    ("lines", "worse"),
    [
        (f"{RAIL} link mtu=8000", f"{RAIL} link mtu=600"),
        (f"{BGP} {IPV4} multipaths ebgp=8", f"{BGP} {IPV4} multipaths ebgp=1"),
        ("system config snippet frr.conf=log syslog", "system config snippet frr.conf=import vrf"),
        (
            f"{ACL} action deny; {RAIL} acl A inbound",
            f"{ACL} action deny; {RAIL} acl A inbound; interface swp2s0 acl A inbound",
        ),
    ],
)
def test_an_accepted_finding_does_not_excuse_a_worse_one(lines, worse):
    proofs = validate(overridden(EW, lines)).proofs
    named = (fault.name for proof in proofs[:4] for fault in proof.faults)
    accept = dict.fromkeys(named, "Meant.")
    assert accept
    assert check_plan(overridden(EW, lines, accept=accept)) == []
    assert check_plan(overridden(EW, worse, accept=accept))


@pytest.mark.parametrize(
    "lines", ["maintenance unit all-protocols mode=disabled", f"{RAIL} link state up"]
)
def test_an_override_does_not_undo_a_drain(lines):
    (name,) = found(overridden(NS, lines, maintenance=[NS]))
    assert name.startswith("drain-undone")


def test_an_override_that_speaks_of_vlans_is_read_on_every_switch():
    planned = overridden(
        "east-west", "system global reserved vlan internal range=2507-2508", units=9
    )
    read = Configs(planned, every=False).switches
    assert {s.name for s in planned.switches if s.network == "east-west"} <= {s.name for s in read}


def test_no_flow_is_counted_over_links_that_carry_nothing():
    proofs = {p.name: p for p in validate(overridden("east-west", f"{BGP} state=disabled")).proofs}
    assert proofs["bandwidth"].figures[0]["gbps_per_gpu"] == 0
    assert proofs["bisection"].figures[0]["any_split"] == 0


def test_one_switch_of_each_kind_shows_what_all_do():
    planned = overridden("east-west", "qos roce mode=lossy", units=9)
    by_kind, every = (Configs(planned, every=every) for every in (False, True))
    assert len(by_kind.switches) < len(every.switches)
    assert routing(by_kind).proof.faults == routing(every).proof.faults != ()
