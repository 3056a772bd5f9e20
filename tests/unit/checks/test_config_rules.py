"""Each rule for configs fails on a planted fault, and on nothing that the planner writes."""

import re
from collections import Counter

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from aifactory_iac import load_site, plan_site
from aifactory_iac.checks.overrides import check_overrides
from aifactory_iac.checks.rules import broken_rules
from aifactory_iac.common.trees import has, merged
from aifactory_iac.intent import nvue
from tests.support import strategies
from tests.support.sites import EXAMPLES, PUBLISHED_UNITS, ROOT, plan

# Of hgx-b300 at 5 units. NS has a node's bond on swp1s0, OOB on swp47s0 and its partner on swp64s0.
# GPU has a node on swp1s0 and a spine on swp64s0.
NS, NS_2 = "t-ns-p01-leaf01", "t-ns-p01-leaf02"
GPU, SPINE = "t-ew1-p01-leaf01", "t-ew1-p01-spine01"
OOB = "t-oob-p01-leaf01"

BGP = "vrf default router bgp"
RELAY = "service dhcp-relay INBAND"
SEGMENT = "evpn multihoming segment"
ESI = "'00:44:38:39:ff:00:aa:00:00:01'"


def violations(planned, switches=None):
    def config_of(switch):
        return nvue.settings(planned, switch.name)

    names = switches or [switch.name for switch in planned.ethernet_switches]
    return list(broken_rules(planned, map(planned.device.get, names), config_of))


def tree_of(*lines):
    """Each line is a path in NVUE's words, then `=` and a value in YAML."""
    tree = {}
    for line in lines:
        path, _, value = line.partition(" = ")
        *parents, last = path.split()
        inner = tree
        for word in parents:
            inner = inner.setdefault(word, {})
        inner[last] = yaml.safe_load(value or "{}")
    return tree


def overridden(overrides):
    """What the schema alone lets through."""
    switches = {name: tree_of(*lines) for name, lines in overrides.items()}
    planned = plan(units=5, nvue={"switches": switches})
    check_overrides(planned)
    return planned


def acl(rules):
    listed = ", ".join(f"'{n}': {{action: {{deny: {{}}}}}}" for n in range(1, rules + 1))
    return f"acl mine = {{type: ipv4, rule: {{{listed}}}}}"


def tacacs(servers):
    return [f"system aaa tacacs server 192.0.2.{n}" for n in range(1, servers + 1)]


# The rule, a part of its message, the switch, and the override.
FAULTS = [
    ("one-interface", "swp30-33 is not one", NS, "interface swp30-33 type = swp"),
    ("one-interface", "swp30,31 is not one", NS, "interface bond99 bond member swp30,31"),
    ("one-interface", "swp30-31 is not one", NS, f"{BGP} neighbor swp30-31 type = unnumbered"),
    ("name-length", "more than 15", NS, "interface bond_of_16_chars type = bond"),
    ("name-length", "more than 15", NS, "vrf SIXTEEN_LETTERS_"),
    ("port-exists", "swp66 is not a port of the SN5600", NS, "interface swp66 type = swp"),
    ("port-exists", "swp1s4 is not a port", NS, "interface swp1s4 type = swp"),
    ("port-exists", "swp30s0 is not a port", NS, "interface swp30s0 type = swp"),
    ("port-exists", "swp48s0 is not a port", NS, "interface swp48s0 type = swp"),
    ("port-exists", "swp1s4.9 is not a port", NS, "interface swp1s4.9 type = sub"),
    ("port-exists", "swp99 is not a port", NS, "interface bond99 bond member swp99"),
    ("breakout-fits", "16 lanes", NS, "interface swp30 link breakout 4x lanes-per-port = '4'"),
    ("breakout-fits", "8 lanes", OOB, "interface swp49 link breakout 8x"),
    ("breakout-fits", "2 lanes", NS, "interface swp65 link breakout 2x"),
    ("breakout-fits", "as 4x and as 2x", NS, "interface swp1 link breakout 2x"),
    ("breakout-fits", "the breakout 3x", NS, "interface swp30 link breakout 3x"),
    ("breakout-fits", "part of a cage", NS, "interface swp1s0 link breakout 2x"),
    ("next-cage-disabled", "only an odd cage", NS, "interface swp30 link breakout 8x"),
    ("next-cage-disabled", "swp60 is in use", NS, "interface swp59 link breakout 8x"),
    ("next-cage-disabled", "swp48 is in use", NS, "interface swp48 link breakout = null"),
    ("lanes-carry-speed", "asks for 4 lanes, and has 2", NS, "interface swp1s0 link lanes = 4"),
    ("lanes-carry-speed", "carry 100G (1 x 100G)", NS, "interface swp1s0 link lanes = 1"),
    ("lanes-carry-speed", "carry 100G (4 x 25G)", OOB, "interface swp49 link speed = 200G"),
    ("pam4-negotiates", "swp1s0 has PAM4", NS, "interface swp1s0 link auto-negotiate = disabled"),
    (
        "pam4-negotiates",
        "swp30 has PAM4",
        NS,
        "interface swp30 link = {speed: 200G, auto-negotiate: disabled}",
    ),
    ("one-bond", "swp1s0 is a member of 2 bonds", NS, "interface bond99 bond member swp1s0"),
    ("bond-speed", "swp1s0 at 200G and swp30 at 800G", NS, "interface bond1s0 bond member swp30"),
    ("cabled-port", "swp1s0 is cabled, but removed", GPU, "interface swp1s0 = null"),
    ("cabled-port", "set to 100G, and its link is 200G", NS, "interface swp1s0 link speed = 100G"),
    (
        "cabled-port",
        "swp14 is split another way",
        NS,
        "interface swp14 link breakout = {4x: null, 2x: {}}",
    ),
    (
        "link-ends-agree",
        f"{SPINE} swp1s0, has `mtu 9216`",
        GPU,
        "interface swp64s0 link mtu = 9000",
    ),
    ("link-ends-agree", "`fec rs`", GPU, "interface swp64s0 link fec = rs"),
    ("link-ends-agree", "`mtu 1500`", OOB, "interface swp52 link mtu = 1500"),
    (
        "link-ends-agree",
        "`speed 200G`",
        GPU,
        "interface swp64s0 link speed = 200G",
        {"cabled-port"},
    ),
    (
        "link-ends-agree",
        "`lanes 2`",
        GPU,
        "interface swp64s0 link lanes = 2",
        {"lanes-carry-speed"},
    ),
    (
        "adaptive-routing-speed",
        "at 800G",
        GPU,
        "interface swp30 router adaptive-routing state = enabled",
    ),
    ("adaptive-routing-speed", "SN2201 has none", OOB, "router adaptive-routing state = enabled"),
    ("adaptive-routing-port", "swp64s0", GPU, "interface swp64s0 vrf = mgmt"),
    ("adaptive-routing-port", "swp64s0", GPU, "interface swp64s0 bridge domain br_default"),
    ("adaptive-routing-port", "swp64s0", GPU, "interface bond1 bond member swp64s0"),
    (
        "adaptive-routing-port",
        "vlan9",
        GPU,
        "interface vlan9 router adaptive-routing state = enabled",
    ),
    ("adaptive-routing-next-hops", "swp64s0 has no", GPU, "interface swp64s0 router = null"),
    ("adaptive-routing-next-hops", "swp1s0 has no", SPINE, "interface swp1s0 router = null"),
    (
        "ecmp-width",
        "64 equal paths, and BGP uses 63",
        GPU,
        f"{BGP} address-family ipv4-unicast multipaths ebgp = 63",
    ),
    (
        "ecmp-width",
        "VRF EXIT",
        NS,
        "vrf EXIT router bgp address-family ipv4-unicast multipaths ebgp = 1",
    ),
    ("one-as-number", "EXIT is in AS 65000", NS, "vrf EXIT router bgp autonomous-system = 65000"),
    ("planned-as-number", "as it is planned", GPU, "router bgp autonomous-system = 65000"),
    ("address-free", "on t-u001-n01 bond0 too", NS, "interface swp30 ipv4 address 10.64.0.11/22"),
    ("address-free", "overlaps 10.64.0.0/22", NS, "vrf INBAND loopback ip address 10.64.3.9/32"),
    ("address-free", "no IPv4 address", NS, "interface swp30 ipv4 address nowhere"),
    ("name-exists", "bgp peer-group`", GPU, f"{BGP} neighbor swp64s0 peer-group = nope"),
    ("name-exists", "`router bfd profile`", GPU, "router bfd profile fabric = null"),
    ("name-exists", "policy route-map`", NS, "router policy route-map TO_OUTSIDE = null"),
    ("name-exists", "policy prefix-list`", NS, "router policy prefix-list SITE_PREFIXES = null"),
    (
        "name-exists",
        "policy community-list`",
        NS,
        "router policy route-map A rule 1 match community-list = 11",
    ),
    ("name-exists", "under `acl`", NS, "interface swp1s0 acl nope inbound"),
    ("name-exists", "under `acl`", NS, "system control-plane acl nope inbound"),
    ("name-exists", "under `vrf`", NS, "interface swp30 vrf = NOPE"),
    ("name-exists", "under `vrf`", NS, "system ntp vrf = NOPE"),
    (
        "name-exists",
        "under `vrf`",
        NS,
        "vrf EXIT router bgp address-family ipv4-unicast route-import from-vrf list NOPE",
    ),
    ("name-exists", "`qos remark`", NS, "interface swp30 qos remark profile = nope"),
    ("name-exists", "`router pbr map`", NS, "interface swp30 router pbr map nope"),
    ("name-exists", "dot1x ipv6-profile`", NS, "interface swp30 dot1x ipv6-profile = nope"),
    (
        "name-exists",
        "INBAND server-group`",
        NS,
        f"{RELAY} downstream-interface vlan1000 server-group-name = nope",
    ),
    ("multihoming-enabled", "multihoming is off", NS, "evpn multihoming state = disabled"),
    ("multihoming-uplinks", "swp64s0 carries VXLAN", NS, "interface swp64s0 evpn = null"),
    ("multihoming-uplinks", "swp30 carries", NS, "interface swp30", f"{BGP} neighbor swp30"),
    ("segment-ends-agree", "has segment 999", NS, f"interface bond1s0 {SEGMENT} local-id = 999"),
    (
        "segment-ends-agree",
        "MAC 44:38:39:ff:99:99",
        NS,
        f"interface bond1s0 {SEGMENT} mac-address = '44:38:39:FF:99:99'",
    ),
    ("segment-ends-agree", "has segment none", NS, "interface bond1s0 evpn = null"),
    (
        "segment-unique",
        "bond1s1 and bond1s0",
        NS,
        f"interface bond1s1 {SEGMENT} local-id = 1",
        {"segment-ends-agree"},
    ),
    (
        "segment-unique",
        "bond99 and bond98",
        NS,
        f"interface bond98 {SEGMENT} = {{identifier: {ESI}, mac-address: '44:38:39:ff:99:98'}}",
        f"interface bond99 {SEGMENT} = {{identifier: {ESI}, mac-address: '44:38:39:ff:99:99'}}",
    ),
    (
        "segment-unique",
        "has for another device",
        OOB,
        "evpn multihoming state = enabled",
        "interface swp51 evpn multihoming uplink = enabled",
        "interface swp52 evpn multihoming uplink = enabled",
        f"interface bond1 {SEGMENT} = {{local-id: 1, mac-address: '44:38:39:ff:01:00'}}",
    ),
    ("reserved-vlan", "VLAN 3725 is in", NS, "bridge domain br_default vlan 3700-3730"),
    ("reserved-vlan", "VLAN 3999 is in", NS, "vrf STORAGE evpn vlan = 3999"),
    ("reserved-vlan", "VLAN 3800 is in", NS, "interface vlan3800"),
    (
        "reserved-vlan",
        "VLAN 3800 is in",
        NS,
        "interface swp30 bridge domain br_default access = 3800",
    ),
    (
        "reserved-vlan",
        "VLAN 1000 is in 900-1000",
        NS,
        "system global reserved vlan internal range = 900-1000",
    ),
    ("l3-vlan-not-bridged", "VRF INBAND", NS, "bridge domain br_default vlan 1001"),
    (
        "one-vni",
        f"VNI 77, and 1001 on {NS_2}",
        NS,
        "vrf INBAND evpn vni = {'1001': null, '77': {}}",
    ),
    ("vrr-on-svi", "swp30 has VRR", NS, "interface swp30 ipv4 vrr address 192.0.2.1/24"),
    ("pool-shares", "101%", GPU, "qos traffic-pool default-lossy memory-percent = 11"),
    (
        "scheduler-shares",
        "101%",
        NS,
        "qos egress-scheduler default-global traffic-class 1 bw-percent = 1",
    ),
    (
        "scheduler-shares",
        "120%",
        GPU,
        "qos egress-scheduler mine traffic-class 0,2-3 bw-percent = 40",
    ),
    ("pfc-watchdog", "only on physical", NS, "interface bond1s0 qos pfc-watchdog state = enable"),
    ("pfc-watchdog", "and no PFC", GPU, "qos = null"),
    ("pfc-watchdog", "and no PFC", GPU, "qos roce mode = lossy"),
    ("pfc-watchdog", "swp1s0 has the PFC", NS, "interface bond1s0 qos pfc profile = untrusted"),
    ("pfc-watchdog", "and no PFC", OOB, "interface swp1 qos pfc-watchdog state = enable"),
    (
        "counter-histograms",
        "has 3 counter",
        GPU,
        "interface swp1s0 telemetry histogram counter counter-type crc",
    ),
    ("otlp-chip", "SN2201 has none", OOB, "system telemetry export otlp state = enabled"),
    ("dhcp-relay", "has no `server`", NS, f"{RELAY} server-group admin-inband server = null"),
    ("dhcp-relay", "no `upstream-interface`", NS, f"{RELAY} server-group mine server 192.0.2.1"),
    (
        "dhcp-relay",
        "through vlan1500",
        NS,
        f"{RELAY} server-group admin-inband upstream-interface vlan1500",
    ),
    ("dhcp-relay", "through vlan1001_l3", NS, "vrf INBAND evpn vlan = 77"),
    ("default-acls", "acl-default-dos", GPU, "system control-plane acl acl-default-dos = null"),
    (
        "default-acls",
        "acl-default-whitelist",
        GPU,
        "system control-plane acl acl-default-whitelist inbound = null",
    ),
    ("acl-on-eth0", "eth0 has the ACL mine", GPU, acl(1), "interface eth0 acl mine inbound"),
    ("acl-outbound-on-bond", "bond1s0", NS, acl(1), "interface bond1s0 acl mine outbound"),
    (
        "acl-size",
        "502 IPv4 rules",
        OOB,
        acl(251),
        "interface swp1 acl mine inbound",
        "interface swp2 acl mine inbound",
    ),
    ("tacacs-servers", "9 TACACS+", GPU, *tacacs(9)),
]


def parts(fault):
    """A set at a row's end has the other rules that the same fault breaks."""
    rule, words, switch, *lines = fault
    others = lines.pop() if isinstance(lines[-1], set) else set()
    return rule, words, switch, lines, others


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault[0])
def test_a_planted_fault_breaks_its_rule(fault):
    rule, words, switch, lines, others = parts(fault)
    found = violations(overridden({switch: lines}), [switch])
    assert {violation.rule for violation in found} == {rule, *others}
    own = next(v for v in found if v.rule == rule and words in v.message)
    assert own.switch == switch
    override = tree_of(*lines)
    assert any(name == switch and decides(override, path) for name, path in own.settings)


def decides(override, path):
    """Whether the site file's line can be found from a violation's path."""
    removed = any(
        has(override, path[:end]) and not has(merged({}, override), path[:end])
        for end in range(1, len(path))
    )
    return removed or has(override, path)


def test_every_rule_has_a_planted_fault_and_a_row_in_the_docs():
    source = "".join(f.read_text() for f in ROOT.glob("aifactory_iac/checks/rules/*.py"))
    rules = set(re.findall(r'[Vv]iolation\(\s*"([\w-]+)"', source))
    assert rules == {fault[0] for fault in FAULTS}
    page = (ROOT / "docs/config-rules.md").read_text()
    assert rules == set(re.findall(r"(?m)^\| `([\w-]+)` \|", page))


ALLOWED = {
    "15 characters": {NS: ["interface bond_of_15_char type = bond", "vrf FIFTEEN_LETTERS"]},
    "NVUE disables the next cage": {NS: ["interface swp31 link breakout 8x", "interface swp31s7"]},
    "an SN2201's 4x": {OOB: ["interface swp49 link breakout 4x", "interface swp49s3"]},
    "forced NRZ": {OOB: ["interface swp52 link auto-negotiate = disabled"]},
    "a speed left to negotiation": {GPU: ["interface swp64s0 link speed = auto"]},
    "both ends alike": {
        GPU: ["interface swp64s0 link = {mtu: 9000, fec: rs}"],
        SPINE: ["interface swp1s0 link = {mtu: 9000, fec: rs}"],
    },
    "a segment changed on both leaves": {
        name: [f"interface bond1s0 {SEGMENT} = {{local-id: null, identifier: {ESI}}}"]
        for name in (NS, NS_2)
    },
    "adaptive routing off": {GPU: ["router adaptive-routing state = disabled"]},
    "the default of 64 paths": {GPU: [f"{BGP} address-family ipv4-unicast multipaths = null"]},
    "the VLANs beside the reserved": {NS: ["bridge domain br_default vlan 3724,4000"]},
    "a moved reserve": {
        NS: ["system global reserved vlan internal range = 3000-3100", "interface vlan3800"]
    },
    "an L3 VLAN that NVUE chooses": {NS: ["vrf INBAND evpn vlan = auto"]},
    "a keyword for a VRF": {NS: ["router pbr map mine rule 1 action vrf = unchanged"]},
    "a secret for a name": {NS: ["system ntp vrf = secret:VRF"]},
    "a free address": {NS: ["interface swp30 ipv4 address 192.0.2.0/31"]},
    "link pause for PFC": {
        OOB: [
            "qos link-pause mine",
            "interface swp1 qos = {link-pause: {profile: mine}, pfc-watchdog: {state: enable}}",
        ]
    },
    "an ACL into a bond": {NS: [acl(1), "interface bond1s0 acl mine inbound"]},
    "500 ACL rules": {OOB: [acl(500), "interface swp1 acl mine inbound"]},
    "more, not atomic": {
        OOB: [acl(501), "interface swp1 acl mine inbound", "system acl mode = non-atomic"]
    },
    "more on Spectrum-4": {NS: [acl(501), "interface swp30 acl mine inbound"]},
    "8 TACACS+ servers": {GPU: tacacs(8)},
}


@pytest.mark.parametrize("overrides", ALLOWED.values(), ids=ALLOWED)
def test_what_the_manual_allows_breaks_no_rule(overrides):
    assert violations(overridden(overrides)) == []


def test_lanes_at_one_end(shared):
    planned = plan_site(load_site(shared / "cases/lanes-at-one-end/site.yaml"))
    found = [v for v in violations(planned) if v.rule == "link-ends-agree"]
    assert [violation.subject for violation in found] == ["swp64s0", "swp64s1"]
    assert found[0].message == (
        f"swp64s0 has `lanes 1`, and its far end, {NS_2} swp64s0, has `lanes 4`. "
        "Set both ends alike."
    )
    assert (NS, ("interface", "swp64", "link", "breakout")) in found[0].settings


def test_link_lanes_are_taken(shared):
    planned = plan_site(load_site(shared / "cases/link-lanes-refused/site.yaml"))
    check_overrides(planned)
    assert violations(planned) == []


@pytest.mark.parametrize("judged", [[GPU], [SPINE], [GPU, SPINE], [SPINE, GPU]])
def test_a_cable_is_reported_once_from_whichever_end_is_judged(judged):
    (found,) = violations(overridden({GPU: ["interface swp64s0 link mtu = 9000"]}), judged)
    assert (GPU, ("interface", "swp64s0", "link", "mtu")) in found.settings


def test_an_address_for_a_whole_role_is_used_twice():
    address = tree_of("interface swp30 ipv4 address 192.0.2.0/31")
    (found,) = violations(plan(units=1, nvue={"roles": {"north-south": address}}))
    assert (found.rule, found.switch) == ("address-free", NS_2)


def test_only_the_judged_switches_and_their_far_ends_are_read_and_each_once():
    planned, read = plan(units=5), Counter()

    def config_of(switch):
        read[switch.name] += 1
        return nvue.settings(planned, switch.name)

    judged = [planned.device[name] for name in (GPU, "t-ew1-p01-leaf02")]
    assert list(broken_rules(planned, judged, config_of)) == []
    assert read == dict.fromkeys([GPU, "t-ew1-p01-leaf02", SPINE, "t-ew1-p01-spine02"], 1)


@pytest.mark.parametrize("architecture", PUBLISHED_UNITS)
def test_a_default_site_breaks_no_rule(architecture):
    for units in (1, 2, 3, 9):
        assert violations(plan(architecture, units=units)) == [], units


@pytest.mark.parametrize(
    "keys",
    [
        {"architecture": "gb300-nvl72", "units": 1, "grow_to": 120},
        {"architecture": "superpod-b300-spectrum", "nodes": 2},
        {"units": 2, "monitoring": {"collectors": ["192.0.2.9"]}, "maintenance": [NS]},
        {"units": 2, "access": {"allow": {"ssh": [], "api": [], "bmcs": ["192.0.2.0/24"]}}},
    ],
    ids=["three tiers", "part of a unit", "export and a drain", "filters"],
)
def test_an_option_breaks_no_rule(keys):
    assert violations(plan(**keys)) == []


@pytest.mark.parametrize("file", EXAMPLES, ids=lambda file: file.parent.name)
def test_an_example_breaks_no_rule(file):
    planned = plan_site(load_site(file))
    kinds = {(switch.network, switch.role): switch.name for switch in planned.ethernet_switches}
    assert violations(planned, [*kinds.values(), *planned.site.nvue.switches]) == []


@settings(max_examples=40)
@given(st.data())
def test_random_options_break_no_rule(data):
    keys = data.draw(strategies.options())
    assert violations(plan(units=data.draw(strategies.units(keys)), **keys)) == []
