"""How full each tier's forwarding tables get, counted from what its switches will learn."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.common.networks import TIERS, Role
from aifactory_iac.plan import (
    AddressKind,
    Device,
    InfinibandFabric,
    Layout,
    Network,
    Purpose,
    Router,
    Subnet,
    SubnetKind,
    TierLoad,
    VrfName,
)
from aifactory_iac.plan.records import Today

Domain = tuple[str, int, str]
"""Switches that exchange routes: a network, and for east-west a plane and a compute group."""


class SwitchLoad(NamedTuple):
    switch: Device
    routes: int
    neighbours: int
    sessions: int
    vlans: int
    tenants_routes: int
    """Those of its routes that it has because of tenants."""


def tier_loads(
    layout: Layout,
    today: Today,
    routers: Mapping[str, Router],
    infiniband: tuple[InfinibandFabric, ...],
) -> tuple[TierLoad, ...]:
    ethernet = (_load(*own[:4]) for own in switch_loads(layout, today, routers))
    loads = [*ethernet, *_infiniband(infiniband)]
    groups = list(
        dict.fromkeys(device.group for device in today.devices if device.role is Role.NODE)
    )
    largest: dict[tuple[int, int, int], TierLoad] = {}
    for load in loads:
        place = groups.index(load.group) if load.group else 0
        key = list(Network).index(load.network), place, TIERS.index(load.role)
        routes, neighbours, sessions = map(max, load[3:6], largest.get(key, load)[3:6])
        largest[key] = load._replace(routes=routes, neighbours=neighbours, sessions=sessions)
    return tuple(largest[key] for key in sorted(largest))


def _load(switch: Device, routes: int, neighbours: int, sessions: int) -> TierLoad:
    assert isinstance(switch.chassis, SwitchModel)
    return TierLoad(
        Network(switch.network),
        switch.role,
        switch.chassis,
        routes,
        neighbours,
        sessions,
        switch.group,
    )


def _infiniband(fabrics: tuple[InfinibandFabric, ...]) -> Iterator[TierLoad]:
    """Every switch has an entry for every LID, and there is one for each GUID."""
    for fabric in fabrics:
        for switch in {switch.role: switch for switch in fabric.switches}.values():
            yield _load(switch, len(fabric.guids), 0, 0)


def switch_loads(
    layout: Layout, today: Today, routers: Mapping[str, Router]
) -> Iterator[SwitchLoad]:
    switches = [device for device in today.devices if device.name in routers]
    shared = not layout.oob_spines
    domain_of: dict[str, Domain] = {
        s.name: (
            Network.NORTH_SOUTH if shared and s.network is Network.OOB else s.network,
            s.plane,
            s.group,
        )
        for s in switches
    }
    fabric = Purpose.FABRIC
    links = [cable for cable in today.cables if cable.purpose is fabric]
    sessions = Counter([cable.a_device for cable in links])
    sessions.update([cable.b_device for cable in links])

    members: Counter[Subnet] = Counter()
    routed_ports: Counter[str] = Counter()
    vlans_of: dict[str, list[Subnet]] = defaultdict(list)
    link, gateway = AddressKind.LINK, AddressKind.GATEWAY
    for address in today.addresses:
        device, kind, subnet = address.device, address.kind, address.subnet
        if subnet.vlan and kind is not gateway:
            members[subnet] += 1
            if kind is link:
                vlans_of[device].append(subnet)
        elif kind is link:
            routed_ports[device] += 1

    routes: Counter[tuple[Domain, str]] = Counter()
    tunnel_ends: Counter[tuple[Domain, str]] = Counter()
    announced: set[Subnet] = set()
    for name, router in routers.items():
        domain = domain_of[name]
        routes[domain, VrfName.DEFAULT] += 1
        routes[domain, router.summary_vrf] += len(router.summaries)
        tunnel_ends.update((domain, vrf.name) for vrf in router.vrfs)
        with_hosts = {vrf.name for vrf in router.vrfs if vrf.host_routes}
        for subnet in set(vlans_of[name]) - announced:
            routes[domain, subnet.vrf] += 1 + members[subnet] * (subnet.vrf in with_hosts)
            announced.add(subnet)

    for_tenants = _routes_for_tenants(today, routers, domain_of)
    for switch in switches:
        name, router, domain = switch.name, routers[switch.name], domain_of[switch.name]
        vrfs = [vrf.name for vrf in router.vrfs]
        # EXIT holds a copy of INBAND.
        tables = [VrfName.DEFAULT, *vrfs, *([VrfName.INBAND] if router.exit else [])]
        peers = sessions[name] + (len(router.exit.peers) if router.exit else 0)
        peers += sum([len(own.peers) for own in router.tenants])
        neighbours = peers + routed_ports[name] + sum(members[s] - 1 for s in vlans_of[name])
        neighbours += sum(tunnel_ends[domain, vrf] - 1 for vrf in vrfs if vrf != VrfName.EXIT)
        added = sum([for_tenants[domain, vrf] for vrf in vrfs])
        added += sum([len(leak.servers) for own in router.tenants for leak in own.leaks])
        known = routed_ports[name] + added + sum(routes[domain, vrf] for vrf in tables)
        tenants = added + sum([routes[domain, own.vrf] for own in router.tenants])
        vlans = len({subnet.vlan for subnet in vlans_of[name]})
        yield SwitchLoad(
            switch, known, neighbours, peers + len(router.overlay_peers), vlans, tenants
        )


def _routes_for_tenants(
    today: Today, routers: Mapping[str, Router], domain_of: Mapping[str, Domain]
) -> Counter[tuple[Domain, str]]:
    """Their summaries, the links that no summary covers, and their nodes in the servers' VRFs."""
    routes: Counter[tuple[Domain, str]] = Counter()
    leaked = set()
    for name, router in routers.items():
        for own in router.tenants:
            routes[domain_of[name], own.vrf] += len(own.summaries)
            leaked |= {(domain_of[name], k.vrf, node) for k in own.leaks for node in k.nodes}
    routes.update((domain, vrf) for domain, vrf, _ in leaked)
    summaries = {name: own.all_summaries for name, own in routers.items() if own.filters}
    link, routed = AddressKind.LINK, (SubnetKind.RAIL, SubnetKind.TENANT_MANAGEMENT)
    for address in today.addresses if summaries else ():
        device, ip, subnet = address.device, address.ip, address.subnet
        if address.kind is link and subnet.kind in routed and not subnet.vlan:
            covering = summaries[device].get(subnet.vrf, ())
            if all((ip ^ first) >> (32 - length) for first, length in covering):
                routes[domain_of[device], subnet.vrf] += 1
    return routes
