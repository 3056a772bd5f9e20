"""BGP and EVPN: the underlay, the overlay, each VRF, the customer's sessions, and route maps."""

from functools import cache, lru_cache, reduce

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.networks import Role
from aifactory_iac.common.trees import Shared, Tree, members, merged
from aifactory_iac.intent.nvue.front_panel import BRIDGE
from aifactory_iac.intent.nvue.route_maps import (
    PERMIT_ALL,
    SITE_PREFIXES,
    matching,
    prefix_list,
    route_map,
)
from aifactory_iac.intent.nvue.switch import ENABLED, Switch
from aifactory_iac.intent.nvue.tenants import (
    host_routes,
    outside_map,
    servers_family,
    tenant_family,
    tenant_policy,
)
from aifactory_iac.plan import Exit, Peer, Purpose, Vrf, VrfName

_FABRIC = "fabric"
_UPLINK = "uplink"
_OVERLAY = "overlay"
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
# One session for each neighbour, however many links lead to it. It needs no BFD, since tunnels
# follow the underlay's routes to the loopbacks.
_OVERLAY_GROUP = Shared(
    {
        "address-family": {"ipv4-unicast": {"state": "disabled"}, "l2vpn-evpn": ENABLED},
        "multihop-ttl": 2,
        "remote-as": "external",
        "update-source": "lo",
    }
)
_OVERLAY_PEER = Shared({"peer-group": _OVERLAY, "type": "numbered"})
_CONNECTED = Shared({"connected": ENABLED})
_TO_EVPN = Shared({"to-evpn": ENABLED})
_SUMMARY_ONLY = Shared({"summary-only": "enabled"})
WEIGHTED_ECMP = "WEIGHTED_ECMP"
FROM_OUTSIDE = "FROM_OUTSIDE"
TO_OUTSIDE = "TO_OUTSIDE"
_TO_EXIT = "INBAND_TO_EXIT"

LEAKS: dict[str, tuple[str, str]] = {
    VrfName.INBAND: (VrfName.EXIT, FROM_OUTSIDE),
    VrfName.EXIT: (VrfName.INBAND, _TO_EXIT),
}
"""For each VRF, the one that it imports from and the route map that it does so through.

No other VRF is leaked, but for the hosts that a tenant's `reaches` joins.
"""


def router(switch: Switch) -> Tree:
    own = switch.router
    sections = {
        "adaptive-routing": ENABLED if own.adaptive_routing else {},
        "bfd": _BFD,
        "bgp": {"autonomous-system": own.asn, "router-id": dotted_quad(own.loopback), **ENABLED},
        "policy": _whole_policy(switch),
        "vrr": ENABLED if switch.vlan_addresses else {},
    }
    return {key: section for key, section in sections.items() if section}


def bgp(switch: Switch) -> Tree:
    vrfs = {vrf.name: _vrf(switch, vrf) for vrf in switch.router.vrfs}
    return {**vrfs, VrfName.DEFAULT: {"router": {"bgp": _underlay(switch)}}}


def _ipv4(switch: Switch, vrf: str) -> Tree:
    family: Tree = {"redistribute": _CONNECTED, **ENABLED}
    # An OOB leaf has two uplinks, and little room for next hops.
    if switch.model.chip != "spectrum-1":
        family = {"multipaths": _WIDEST_ECMP, **family}
    summaries = switch.router.summaries if vrf == switch.router.summary_vrf else ()
    if vrf in switch.tenants:
        summaries = switch.tenants[vrf].summaries
    if summaries:
        return {"aggregate-route": dict.fromkeys(map(str, summaries), _SUMMARY_ONLY), **family}
    return family


def _underlay(switch: Switch) -> Tree:
    own = switch.router
    evpn = {"l2vpn-evpn": ENABLED} if own.evpn else {}
    neighbours: Tree = _fabric_neighbours(switch.ends.ports_for[Purpose.FABRIC])
    groups: Tree = _fabric_group(own.evpn and not own.overlay_peers)
    if own.overlay_peers:
        neighbours = neighbours | dict.fromkeys(map(dotted_quad, own.overlay_peers), _OVERLAY_PEER)
        groups = groups | {_OVERLAY: _OVERLAY_GROUP}
    return {
        "address-family": {"ipv4-unicast": _ipv4(switch, VrfName.DEFAULT), **evpn},
        "neighbor": neighbours,
        "path-selection": _ANY_AS_PATH,
        "peer-group": groups,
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
    # The other switches learn the way out through INBAND, so EXIT stays on this one.
    if vrf.name != VrfName.EXIT:
        ipv4["route-export"] = _TO_EVPN
    if tenant := switch.tenants.get(vrf.name):
        family = tenant_family(tenant)
        sessions = _uplink_sessions(tenant.peers, outside_map(vrf.name))
        hosts = [node for leak in tenant.leaks for node in leak.nodes]
    else:
        family = _exit_family(own.exit, vrf.name) | servers_family(own, vrf.name)
        peers = own.exit.peers if own.exit and vrf.name == VrfName.EXIT else ()
        sessions = _uplink_sessions(peers, TO_OUTSIDE)
        hosts = [host for host in own.shared_hosts if host.vrf == vrf.name]
    static = host_routes(hosts)
    if vrf.default_via:
        via = {dotted_quad(vrf.default_via): {"type": "ipv4-address"}}
        static["0.0.0.0/0"] = {"address-family": "ipv4-unicast", "via": via}
    if static:
        family = merged(family, {"redistribute": {"static": ENABLED}})
    instance = {
        "address-family": {"ipv4-unicast": merged(ipv4, family), "l2vpn-evpn": ENABLED},
        "autonomous-system": own.asn,
        "path-selection": _ANY_AS_PATH,
        "router-id": dotted_quad(own.loopback),
        **ENABLED,
        **sessions,
    }
    routing = {"bgp": instance, "static": static} if static else {"bgp": instance}
    return {"evpn": _l3_vni(vrf), "router": routing}


@lru_cache(maxsize=2048)
def _l3_vni(vrf: Vrf) -> Shared:
    only_subnets = {} if vrf.host_routes else {"prefix-routes-only": "enabled"}
    return Shared({**ENABLED, "vlan": vrf.vlan, "vni": members(vrf.vni), **only_subnets})


def _exit_family(exit_: Exit | None, vrf: str) -> Tree:
    if not exit_ or vrf not in LEAKS:
        return {}
    source, through = LEAKS[vrf]
    leak = {"list": members(source), "route-map": through, **ENABLED}
    family: Tree = {"route-import": {"from-vrf": leak}}
    stated = (prefix for peer in exit_.peers for prefix in peer.announced)
    covering = members(*(prefix for prefix in stated if prefix not in exit_.announced))
    return family | {"aggregate-route": covering} if covering and vrf == VrfName.EXIT else family


def _uplink_sessions(peers: tuple[Peer, ...], outbound: str) -> Tree:
    if not peers:
        return {}
    filters = {"inbound": {"route-map": FROM_OUTSIDE}, "outbound": {"route-map": outbound}}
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
        lists[name := f"ACCEPT_{peer.number}"] = prefix_list(peer.accepted, longer=True)
        rules = matching("deny", SITE_PREFIXES), matching("permit", name)
        maps[f"{FROM_OUTSIDE}_{peer.number}"] = route_map(*rules)
    if peer.announced:
        lists[name := f"ANNOUNCE_{peer.number}"] = prefix_list(peer.announced, longer=False)
        maps[f"{TO_OUTSIDE}_{peer.number}"] = route_map(matching("permit", name))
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


def _whole_policy(switch: Switch) -> Tree:
    own = policy(switch.router.exit, is_leaf=switch.device.role is Role.LEAF)
    tenants = {kind: named for kind, named in tenant_policy(switch.router).items() if named}
    return own | {kind: own.get(kind, {}) | tenants[kind] for kind in tenants} if tenants else own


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
            "INBAND_HOSTS": prefix_list(exit_.announced, longer=True),
            "INBAND_SUBNETS": prefix_list(exit_.announced, longer=False),
            SITE_PREFIXES: prefix_list(exit_.private, longer=True),
        },
        "route-map": {
            FROM_OUTSIDE: route_map(matching("deny", SITE_PREFIXES), PERMIT_ALL),
            _TO_EXIT: route_map(matching("permit", "INBAND_HOSTS")),
            TO_OUTSIDE: route_map(matching("permit", "INBAND_SUBNETS")),
        },
    }
