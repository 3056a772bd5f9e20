"""Each way that a site's own NVUE, or a wrong plan, can join two networks is found."""

from dataclasses import replace
from ipaddress import ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aifactory_iac.checks.configs import Configs
from aifactory_iac.checks.nvue_schema import check_against_schema
from aifactory_iac.checks.proofs.isolation import ExitFilters, prove_isolation
from aifactory_iac.checks.proofs.links import Links
from aifactory_iac.common.trees import merged
from tests.support.sites import config, nvue, plan

NS, OOB, EW = "t-ns-p01-leaf01", "t-oob-p01-leaf01", "t-ew1-p01-leaf01"
IPV4 = "router bgp address-family ipv4-unicast"
BRIDGE = "bridge domain br_default"
LIST = "router policy prefix-list"
FROM_OUTSIDE = "router policy route-map FROM_OUTSIDE rule"


def problems(planned):
    """Reading one switch of each kind must find the same as reading them all."""
    by_kind, every = (
        prove_isolation(Links(planned), Configs(planned, every=all_)) for all_ in (False, True)
    )
    assert by_kind.problems == every.problems
    return every.problems


def overridden(switch, lines, **keys):
    section = "switches" if switch.startswith("t-") else "roles"
    planned = plan(units=1, **keys, nvue={section: {switch: nvue(lines)}})
    check_against_schema(planned.site)
    return planned


BREACHES = [
    (NS, f"vrf INBAND {IPV4} route-import from-vrf list STORAGE", "joins INBAND to STORAGE"),
    (NS, f"vrf EXIT {IPV4} route-import from-vrf list default", "EXIT to north-south underlay"),
    (OOB, f"vrf HOSTS {IPV4} route-import from-vrf list OOB", "joins HOSTS to OOB"),
    (EW, f"vrf default {IPV4} route-import from-vrf list mgmt", "east-west plane 1 to OOB"),
    (
        NS,
        "vrf INBAND router bgp address-family ipv6-unicast route-import from-vrf list EXIT",
        "joins INBAND to EXIT",
    ),
    (NS, "vrf INBAND router bgp route-import from-evpn route-target ANY:2004", "INBAND to OOB"),
    (OOB, "vrf OOB router bgp route-export to-evpn route-target 65000:1001", "OOB to INBAND"),
    (NS, "evpn vni 11000 route-target both 65000:2004", "INBAND to OOB"),
    (NS, "vrf STORAGE evpn vni 1501=null; vrf STORAGE evpn vni 1001", "VRF STORAGE to VNI 1001"),
    (NS, f"{BRIDGE} vlan 1010 vni 1010=null; {BRIDGE} vlan 1010 vni 2004", "VLAN 1010 to VNI 2004"),
    (NS, "interface vlan1010 vrf=STORAGE", "connects VLAN 1010 to VRF STORAGE"),
    (NS, "interface vlan1010 vrf=null", "joins INBAND to north-south underlay"),
    (NS, "vrf INBAND router static 10.48.0.0/12 via 10.48.0.1 vrf=mgmt", "joins INBAND to OOB"),
    (NS, "vrf EXIT router static 10.0.0.0/8 via vlan1010 type=interface", "joins EXIT to INBAND"),
    (
        NS,
        "vrf STORAGE router static 0.0.0.0/0 distance 5 via 192.0.2.1 vrf=EXIT",
        "STORAGE to EXIT",
    ),
    (
        NS,
        "router pbr map M rule 1 action vrf=STORAGE; interface vlan1010 router pbr map M",
        "INBAND to STORAGE",
    ),
    (
        NS,
        "router nexthop group G via 10.48.0.1 vrf=mgmt;"
        " router pbr map M rule 1 action nexthop-group G;"
        " interface vlan1010 router pbr map M",
        "INBAND to OOB",
    ),
    (
        NS,
        "interface gre1 vrf=INBAND; interface gre1 tunnel mode=gre",
        "INBAND to north-south underlay",
    ),
    (NS, "interface eth0 vrf=INBAND", "has eth0 in VRF INBAND, which joins OOB to INBAND"),
    (NS, "interface swp64s1 vrf=INBAND", "has swp64s1 in VRF INBAND"),
    (NS, "interface bond1s0 bridge=null", "has swp1s0 in VRF default"),
    (NS, f"interface bond1s0 {BRIDGE} vlan 1001-1002", "has swp1s0 in VLAN 1002"),
    (NS, f"interface bond1s0 {BRIDGE} untagged=1510", "joins INBAND to STORAGE"),
    (NS, "interface bond1s0.7 vrf=EXIT", "has swp1s0 in VRF EXIT"),
    (NS, "interface bond1s0 bond member swp64s1", "has swp64s1 in VLAN 1000"),
    (OOB, f"interface swp1 {BRIDGE} access=2001", "joins HOSTS to OOB"),
    (OOB, f"interface swp1 {BRIDGE} access=null", "joins HOSTS to OOB"),
    (
        OOB,
        f"interface swp1 {BRIDGE} access=99; interface swp2 {BRIDGE} access=99",
        "has swp2 in VLAN 99, which joins OOB to HOSTS",
    ),
    (EW, "interface swp1s0 vrf=mgmt", "joins east-west plane 1 to OOB"),
    (
        NS,
        f"vrf X {IPV4} route-import from-vrf list STORAGE;"
        f" vrf INBAND {IPV4} route-import from-vrf list X",
        "STORAGE",
    ),
    (
        NS,
        f"{FROM_OUTSIDE} 10=null",
        "lets 10.128.0.0/10 in from the customer, through the route map FROM_OUTSIDE",
    ),
    (NS, f"{FROM_OUTSIDE} 5 action permit", "in from the customer"),
    (NS, f"{FROM_OUTSIDE} 10 match tag=7", "in from the customer"),
    (NS, "router policy route-map TO_OUTSIDE rule 20 action permit", "out to the customer"),
    (
        NS,
        f"{LIST} INBAND_HOSTS rule 99 action=permit;"
        f" {LIST} INBAND_HOSTS rule 99 match 10.80.3.0/24",
        "lets 10.80.3.0/24 from INBAND into EXIT",
    ),
    (
        NS,
        f"{LIST} SITE_PREFIXES rule 1 action=deny;"
        f" {LIST} SITE_PREFIXES rule 1 match 10.64.0.0/12 min-prefix-len=31",
        "lets 10.64.0.0/31 in",
    ),
    (NS, f"vrf INBAND {IPV4} route-import from-vrf route-map=null", "for want of a route map"),
    (
        NS,
        "vrf EXIT router bgp peer-group uplink address-family ipv4-unicast policy=null",
        "out to the customer, for want of a route map",
    ),
    (NS, "system config snippet frr.conf=router bgp 1", "nothing can be proved"),
    ("oob-leaf", "interface eth0 vrf=HOSTS", f"{OOB} (and 1 more): it has eth0 in VRF HOSTS"),
]


@pytest.mark.parametrize(("switch", "lines", "problem"), BREACHES)
def test_an_override_that_joins_networks_fails(switch, lines, problem):
    found = problems(overridden(switch, lines))
    assert any(problem in text for text in found), found


HARMLESS = [
    ("all", "system contact=noc; router bgp graceful-restart mode=full"),
    (
        "north-south",
        f"{BRIDGE} vlan 99 vni 99;"
        " interface vlan99 vrf=STORAGE;"
        f" interface bond1s0 {BRIDGE} vlan 99",
    ),
    (NS, "vrf INBAND router static 198.51.100.0/24 via 10.64.0.9 type=ipv4-address"),
    (NS, f"{FROM_OUTSIDE} 15 action deny; {FROM_OUTSIDE} 15 match tag=7"),
    (
        NS,
        f"{LIST} INBAND_SUBNETS rule 99 action=permit;"
        f" {LIST} INBAND_SUBNETS rule 99 match 198.51.100.0/24",
    ),
    (
        NS,
        f"vrf STORAGE {IPV4} route-import from-vrf list INBAND;"
        f" vrf STORAGE {IPV4} route-import from-vrf state=disabled",
    ),
    (
        NS,
        "vrf INBAND router bgp route-export to-evpn route-target 65000:7;"
        " vrf INBAND router bgp route-import from-evpn route-target 65000:7",
    ),
    ("north-south", "interface swp64s1.5 vrf=INBAND"),
    (OOB, f"interface swp2 {BRIDGE} access=99"),
]


@pytest.mark.parametrize(("switch", "lines"), HARMLESS)
def test_an_override_that_keeps_them_apart_passes(switch, lines):
    assert problems(overridden(switch, lines)) == ()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (
            "vrf INBAND router bgp route-import from-evpn route-target ANY:7",
            "vrf STORAGE router bgp route-export to-evpn route-target 1:7",
        ),
        (
            f"{BRIDGE} vlan 98 vni 7; interface vlan98 vrf=INBAND",
            f"{BRIDGE} vlan 99 vni 7; interface vlan99 vrf=STORAGE",
        ),
        ("interface swp64s1.5 vrf=INBAND", "interface swp64s1.5 vrf=STORAGE"),
    ],
)
def test_two_harmless_overrides_that_meet_fail(one, other):
    both = {NS: nvue(one), "t-ns-p01-leaf02": nvue(other)}
    assert all(problems(plan(units=1, nvue={"switches": {n: both[n]}})) == () for n in both)
    (problem,) = problems(plan(units=1, nvue={"switches": both}))
    assert "INBAND" in problem
    assert "STORAGE" in problem


@pytest.mark.parametrize(
    ("lines", "keys", "problem"),
    [
        ("interface swp1s0 vrf=INBAND", {"layout": "consolidated"}, "joins GPU to INBAND"),
        (
            f"vrf GPU {IPV4} route-import from-vrf list EXIT",
            {"layout": "consolidated"},
            "GPU to EXIT",
        ),
        (
            "interface vlan320 vrf=INBAND",
            {"vlans": {"extra": [{"name": "b", "id": 320, "subnet": "172.30.0.0/24", "vrf": "B"}]}},
            "joins B to INBAND",
        ),
    ],
)
def test_the_gpus_and_a_sites_own_vrf_are_zones_too(lines, keys, problem):
    (found,) = problems(overridden(NS, lines, **keys))
    assert problem in found


@pytest.mark.parametrize(
    ("architecture", "label", "to", "problem"),
    [
        ("hgx-b300", f"{OOB}:swp52", EW, "joins east-west plane 1 to north-south underlay"),
        ("hgx-b300", f"{EW}:swp64s1", "t-ew2-p01-leaf01", "plane 1 to east-west plane 2"),
        ("hgx-b300", "t-u001-n01:ew1p1", NS, "joins east-west plane 1 to north-south underlay"),
        ("superpod-b200", "t-u001-n01:st1", EW, "t-u001-n01:st1 is for storage"),
    ],
)
def test_a_cable_into_another_network_fails(architecture, label, to, problem):
    planned = plan(architecture, nodes=2)
    ends = {"b_device": to, "b_port": "swp30s0"}
    cables = tuple(c._replace(**ends) if c.label == label else c for c in planned.cables)
    assert any(problem in text for text in problems(replace(planned, cables=cables)))


def test_a_plan_that_gives_a_bond_the_bmcs_vlan_fails():
    planned = plan(units=1)
    bmcs = next(subnet for subnet in planned.subnets if subnet.vrf == "OOB")
    attachments = tuple(
        a._replace(tagged=(bmcs,)) if a.links[0].label == "t-u001-n03:ns1" else a
        for a in planned.attachments
    )
    assert "joins INBAND to OOB" in problems(replace(planned, attachments=attachments))[0]


def test_check_names_the_line_of_the_override(cli, site_file):
    lines = "nvue:\n  roles:\n    north-south:\n      interface:\n        vlan1010:\n"
    code, out, _ = cli("check", site_file(lines + "          vrf: STORAGE\n"))
    assert code == 1
    assert "Isolation: FAILED" in out
    assert (
        "! site.yaml:10: fra1-ns-p01-leaf01 (and 1 more): it connects VLAN 1010 to VRF STORAGE"
        in out
    )


POOL = ip_network("172.30.0.0/27")
INSIDE = [prefix for length in range(27, 33) for prefix in POOL.subnets(new_prefix=length)]
ENTRIES = st.tuples(
    st.sampled_from(["permit", "permit", "deny"]),
    st.sampled_from([POOL.supernet(), *INSIDE[:7]]),
    st.integers(26, 29),
    st.integers(30, 32) | st.just(32),
)


@pytest.fixture(scope="module")
def with_a_small_vlan():
    planned = plan(
        units=1, vlans={"extra": [{"name": "b", "id": 9, "subnet": str(POOL), "vrf": "B"}]}
    )
    return replace(planned, pools=()), config(planned, NS)


@given(st.lists(ENTRIES, min_size=1, max_size=5))
def test_a_filter_is_judged_as_by_trying_every_prefix(with_a_small_vlan, entries):
    planned, settings = with_a_small_vlan
    rules = {
        str(number): {
            "action": action,
            "match": {str(prefix): {"min-prefix-len": least, "max-prefix-len": most}},
        }
        for number, (action, prefix, least, most) in enumerate(entries, start=8)
    }
    settings = merged(settings, {})
    lists = settings["router"]["policy"]["prefix-list"]
    lists["SITE_PREFIXES"] = {"rule": rules}

    def is_listed(route):
        matching = (
            a for a, p, ge, le in entries if route.subnet_of(p) and ge <= route.prefixlen <= le
        )
        return next(matching, "deny") == "permit"

    passed = {str(route) for route in INSIDE if not is_listed(route)}
    found = {breach.subject for breach in ExitFilters(planned).leaks(settings)}
    assert bool(found) == bool(passed)
    assert found <= passed
