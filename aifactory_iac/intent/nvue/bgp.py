"""BGP and EVPN: the underlay, the overlay, each VRF, the customer's sessions, and route maps."""

from collections.abc import Iterable
from functools import cache, lru_cache, reduce

from aifactory_iac.common.addresses import Prefix, dotted_quad
from aifactory_iac.common.networks import Role
from aifactory_iac.common.trees import Shared, Tree, members, merged
from aifactory_iac.intent.nvue.interfaces import BRIDGE
from aifactory_iac.intent.nvue.switch import ENABLED, Switch
from aifactory_iac.plan import Exit, Peer, Vrf, VrfName

_FABRIC = "fabric"
_UPLINK = "uplink"
# The fastest timers that NVIDIA recommends for many sessions in software. Offload is no way out:
# it takes unnumbered sessions only from 5.17 on, and turning it on may flap them.
_BFD = Shared(
    {
        "profile": {
            _FABRIC: {"detect-multiplier": 3, "min-rx-interval": 900, "min-tx-interval": 300}
        },
        **ENABLED,
    }
)
# Equal-cost paths run through switches with different AS numbers.
_ANY_AS_PATH = Shared({"multipath": {"aspath-ignore": "enabled"}})
# The most that Cumulus Linux takes. Its default of 64 would leave the other uplinks idle.
_WIDEST_ECMP = Shared({"ebgp": 256})
WEIGHTED_ECMP = "WEIGHTED_ECMP"
FROM_OUTSIDE = "FROM_OUTSIDE"
TO_OUTSIDE = "TO_OUTSIDE"
_TO_EXIT = "INBAND_TO_EXIT"

LEAKS: dict[str, tuple[str, str]] = {
    VrfName.INBAND: (VrfName.EXIT, FROM_OUTSIDE),
    VrfName.EXIT: (VrfName.INBAND, _TO_EXIT),
}
"""For each VRF, the one that it imports from and the route map that it does so through.

No other VRF is ever leaked.
"""


def router(switch: Switch) -> Tree:
    own = switch.router
    sections = {
        "adaptive-routing": ENABLED if own.adaptive_routing else {},
        "bfd": _BFD,
        "bgp": {"autonomous-system": own.asn, "router-id": dotted_quad(own.loopback), **ENABLED},
        "policy": policy(own.exit, is_leaf=switch.device.role is Role.LEAF),
        "vrr": ENABLED if switch.vlan_addresses else {},
    }
    return {key: section for key, section in sections.items() if section}


def bgp(switch: Switch) -> Tree:
    vrfs = {vrf.name: _vrf(switch, vrf) for vrf in switch.router.vrfs}
    return {**vrfs, VrfName.DEFAULT: {"router": {"bgp": _underlay(switch)}}}


def _ipv4(switch: Switch, vrf: str) -> Tree:
    family: Tree = {"redistribute": {"connected": ENABLED}, **ENABLED}
    # An OOB leaf has two uplinks, and little room for next hops.
    if switch.model.chip != "spectrum-1":
        family = {"multipaths": _WIDEST_ECMP, **family}
    if switch.router.summaries and vrf == switch.router.summary_vrf:
        blocks = {str(prefix): {"summary-only": "enabled"} for prefix in switch.router.summaries}
        return {"aggregate-route": blocks, **family}
    return family


def _underlay(switch: Switch) -> Tree:
    evpn = {"l2vpn-evpn": ENABLED} if switch.router.evpn else {}
    return {
        "address-family": {"ipv4-unicast": _ipv4(switch, VrfName.DEFAULT), **evpn},
        "neighbor": _fabric_neighbours(switch.fabric_ports),
        "path-selection": _ANY_AS_PATH,
        "peer-group": _fabric_group(switch.router.evpn),
        **ENABLED,
    }


@cache
def _fabric_group(evpn: bool) -> Shared:
    ipv4 = {"policy": {"outbound": {"route-map": WEIGHTED_ECMP}}, **ENABLED}
    families = {"ipv4-unicast": ipv4} | ({"l2vpn-evpn": ENABLED} if evpn else {})
    group = {"address-family": families, "bfd": {"profile": _FABRIC}, "remote-as": "external"}
    return Shared({_FABRIC: group})


@lru_cache(maxsize=256)
def _fabric_neighbours(ports: tuple[str, ...]) -> Shared:
    return Shared({port: {"peer-group": _FABRIC, "type": "unnumbered"} for port in ports})


def _vrf(switch: Switch, vrf: Vrf) -> Tree:
    own, ipv4 = switch.router, _ipv4(switch, vrf.name)
    instance: Tree = {
        "address-family": {"ipv4-unicast": ipv4, "l2vpn-evpn": ENABLED},
        "autonomous-system": own.asn,
        "path-selection": _ANY_AS_PATH,
        "router-id": dotted_quad(own.loopback),
        **ENABLED,
    }
    routing = {"bgp": instance}
    # The other switches learn the way out through INBAND, so EXIT stays on this one.
    if vrf.name != VrfName.EXIT:
        ipv4["route-export"] = {"to-evpn": ENABLED}
    if own.exit and vrf.name in LEAKS:
        source, route_map = LEAKS[vrf.name]
        leak = {"list": members(source), "route-map": route_map, **ENABLED}
        ipv4["route-import"] = {"from-vrf": leak}
    if own.exit and own.exit.peers and vrf.name == VrfName.EXIT:
        instance |= _uplink_sessions(own.exit.peers)
        stated = (prefix for peer in own.exit.peers for prefix in peer.announced)
        if covering := members(*(prefix for prefix in stated if prefix not in own.exit.announced)):
            ipv4["aggregate-route"] = covering
    if vrf.default_via:
        via = {dotted_quad(vrf.default_via): {"type": "ipv4-address"}}
        routing["static"] = {"0.0.0.0/0": {"address-family": "ipv4-unicast", "via": via}}
        ipv4["redistribute"]["static"] = ENABLED
    evpn = {**ENABLED, "vlan": vrf.vlan, "vni": members(vrf.vni)}
    if not vrf.host_routes:
        evpn["prefix-routes-only"] = "enabled"
    return {"evpn": evpn, "router": routing}


def _uplink_sessions(peers: tuple[Peer, ...]) -> Tree:
    filters = {
        "inbound": {"route-map": FROM_OUTSIDE},
        "outbound": {"route-map": TO_OUTSIDE},
    }
    group = {
        "address-family": {"ipv4-unicast": {"policy": filters, **ENABLED}},
        "bfd": {"profile": _FABRIC},
    }
    neighbours: Tree = {
        dotted_quad(peer.address) if peer.address else peer.port: {
            "peer-group": _UPLINK,
            "remote-as": peer.asn or "external",
            "type": "numbered" if peer.address else "unnumbered",
            **_own_settings(peer),
        }
        for peer in peers
    }
    return {"neighbor": neighbours, "peer-group": {_UPLINK: group}}


def _own_settings(peer: Peer) -> Tree:
    ways = (("inbound", FROM_OUTSIDE, peer.accepted), ("outbound", TO_OUTSIDE, peer.announced))
    filters = {way: {"route-map": f"{name}_{peer.number}"} for way, name, own in ways if own}
    settings: Tree = {
        "address-family": filters and {"ipv4-unicast": {"policy": filters, **ENABLED}},
        "password": peer.password,
    }
    return {key: value for key, value in settings.items() if value}


def _own_filters(peer: Peer) -> Tree:
    """They take the place of the peer group's, so they too refuse the site's own prefixes."""
    lists, maps = dict[str, Tree](), dict[str, Tree]()
    if peer.accepted:
        lists[name := f"ACCEPT_{peer.number}"] = _prefix_list(peer.accepted, longer=True)
        rules = {"10": _rule("deny", "SITE_PREFIXES"), "20": _rule("permit", name)}
        maps[f"{FROM_OUTSIDE}_{peer.number}"] = {"rule": rules}
    if peer.announced:
        lists[name := f"ANNOUNCE_{peer.number}"] = _prefix_list(peer.announced, longer=False)
        maps[f"{TO_OUTSIDE}_{peer.number}"] = {"rule": {"10": _rule("permit", name)}}
    return {"prefix-list": lists, "route-map": maps}


def overlay(switch: Switch) -> Tree:
    own = switch.router
    if not own.vrfs:
        return {"evpn": ENABLED} if own.evpn else {}
    vlans = {str(a.subnet.vlan): {"vni": members(a.subnet.vni)} for a in switch.vlan_addresses}
    # DHCP answers come back to the relaying switch's own VLAN address, so that is announced.
    evpn = {"route-advertise": {"svi-ip": "enabled"}, **ENABLED}
    vxlan = {
        "arp-nd-suppress": "enabled",
        "decapsulation": {"dscp": {"action": "preserve"}},
        "encapsulation": {"dscp": {"action": "copy"}},
        "flooding": {"head-end-replication": members("evpn"), **ENABLED},
        "source": {"address": dotted_quad(own.loopback)},
        **ENABLED,
    }
    return {
        "bridge": {"domain": {BRIDGE: {"type": "vlan-aware", "vlan": vlans}}} if vlans else {},
        "evpn": {"multihoming": ENABLED, **evpn} if own.segment_mac else evpn,
        "nve": {"vxlan": vxlan},
    }


def policy(exit_: Exit | None, *, is_leaf: bool) -> Tree:
    weights = _weights(is_leaf)
    if not exit_:
        return weights
    return reduce(merged, map(_own_filters, exit_.peers), merged(_exit_filters(exit_), weights))


@cache
def _weights(is_leaf: bool) -> Shared:
    """A leaf announces its number of paths, and each tier above the sum of what it hears.

    So a switch that has lost links to a leaf draws less of that leaf's traffic.
    """
    bandwidth = "multipaths" if is_leaf else "cumulative"
    rule = {"action": members("permit"), "set": {"ext-community-bw": bandwidth}}
    return Shared({"route-map": {WEIGHTED_ECMP: {"rule": {"10": rule}}}})


def _exit_filters(exit_: Exit) -> Tree:
    return {
        "prefix-list": {
            # EXIT needs the host routes, to send each packet straight to the host's own leaves.
            "INBAND_HOSTS": _prefix_list(exit_.announced, longer=True),
            "INBAND_SUBNETS": _prefix_list(exit_.announced, longer=False),
            "SITE_PREFIXES": _prefix_list(exit_.private, longer=True),
        },
        "route-map": {
            FROM_OUTSIDE: {
                "rule": {"10": _rule("deny", "SITE_PREFIXES"), "20": {"action": members("permit")}}
            },
            _TO_EXIT: {"rule": {"10": _rule("permit", "INBAND_HOSTS")}},
            TO_OUTSIDE: {"rule": {"10": _rule("permit", "INBAND_SUBNETS")}},
        },
    }


def _prefix_list(prefixes: Iterable[Prefix], *, longer: bool) -> Tree:
    """The default route never stands for longer ones."""
    lengths = {"max-prefix-len": 32} if longer else {}
    rules = {
        str(10 * number): {
            "action": "permit",
            "match": {str(prefix): lengths if prefix.length else {}},
        }
        for number, prefix in enumerate(prefixes, start=1)
    }
    return {"rule": rules, "type": "ipv4"}


def _rule(action: str, prefix_list: str) -> Tree:
    return {"action": members(action), "match": {"ip-prefix-list": prefix_list, "type": "ipv4"}}
