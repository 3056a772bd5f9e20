"""Each switch's AS number, VRFs, summaries and uplink sessions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from aifactory_iac.common.addresses import Prefix, merge_prefixes, without_prefixes
from aifactory_iac.common.networks import Role
from aifactory_iac.common.wording import listed
from aifactory_iac.plan import (
    AddressKind,
    Exit,
    Network,
    Peer,
    Purpose,
    Router,
    SubnetKind,
    Tenant,
    Vrf,
    VrfName,
)
from aifactory_iac.plan.records import Today
from aifactory_iac.planner.addressing import Addressing, AddressSpace
from aifactory_iac.planner.addressing.demand import as_holder
from aifactory_iac.planner.filters import Filters
from aifactory_iac.planner.lock.holding import Holding
from aifactory_iac.planner.lock.numbers import hold_as_numbers
from aifactory_iac.planner.positions import Position, Positions
from aifactory_iac.planner.shape import Fabric, Series, Shape
from aifactory_iac.planner.summaries import summaries_of
from aifactory_iac.planner.switch_limits import require_room
from aifactory_iac.planner.tenant_routing import TenantRoutes
from aifactory_iac.planner.wiring import Wiring, tracked_links
from aifactory_iac.site import Site
from aifactory_iac.site.sections.uplink import UplinkPeer

# Cumulus Linux keeps 44:38:39:ff:xx:xx free for addresses that switches share.
_SEGMENT_MAC = "44:38:39:ff:{:02x}:{:02x}"
_FIRST_PAIR_MAC = {Series.LEAF: 0x0100, Series.SHARED_LEAF: 0x6000}
_STORAGE_MACS = 0x8000
# That range is the first compute group's. The others' are locally administered, and go by pod.
_LATER_SEGMENT_MAC = "46:38:39:{:02x}:{:02x}:{:02x}"


def route(
    held: Holding,
    shape: Shape,
    positions: Positions,
    wiring: Wiring,
    space: AddressSpace,
    addressing: Addressing,
    due: Today,
    today: Today,
    oob_next_hop: int,
    tenants: Sequence[Tenant],
) -> dict[str, Router]:
    routing = _Routing(shape, wiring, space, addressing, due, today, oob_next_hop, tenants)
    fabrics = {fabric.id: fabric for fabric in shape.fabrics}
    switches, proposed = {}, {}
    for (fabric, series, number), switch in positions.switches.items():
        if switch.name in routing.loopbacks:
            switches[switch.name] = switch, fabrics[fabric]
            proposed[switch.name] = space.numbers.as_number(
                as_holder(fabrics[fabric], series, number)
            )
    asn, summaries = hold_as_numbers(held, proposed), summaries_of(space, due)
    routers = {
        name: routing.router(*own, asn[name], summaries.get(name, {}))
        for name, own in switches.items()
    }
    if not tenants:
        return routers
    filters = _filters(shape, space, due, today, tenants, routing.private)
    routers = {
        name: own._replace(filters=filters.of(name, switches[name][1].id.network, own))
        for name, own in routers.items()
    }
    require_room(shape.spec.site, shape.layout, today, routers, tenants)
    return routers


def _filters(
    shape: Shape,
    space: AddressSpace,
    due: Today,
    today: Today,
    tenants: Sequence[Tenant],
    private: Sequence[Prefix],
) -> Filters:
    """What the site file reserves is outside the site, though it is inside a pool."""
    vrfs, reserved = {tenant.vrf.name for tenant in tenants}, shape.spec.reserved
    operators = [
        subnet.prefix
        for subnet in (*space.subnets.values(), *due.subnets)
        if subnet.vrf not in vrfs
        and subnet.kind not in (SubnetKind.RAIL, SubnetKind.TENANT_MANAGEMENT)
    ]
    inside = without_prefixes(private, reserved)
    clients = shape.spec.site.access.allow.bmcs or ()
    return Filters(tenants, today, space.prefixes, inside, [*operators, *reserved], clients)


def _overlay_neighbours(due: Today, today: Today) -> dict[str, set[str]]:
    """For each east-west switch of a compute group whose routed rails have left the underlay."""
    group_of = {d.name: d.compute for d in due.devices if d.network is Network.EAST_WEST}
    rail, default = SubnetKind.RAIL, VrfName.DEFAULT
    groups = {
        group_of.get(a.device)
        for a in due.addresses
        if a.subnet.vrf != default and a.subnet.kind is rail and not a.subnet.vlan
    }
    neighbours = {name: set[str]() for name, group in group_of.items() if group in groups}
    for cable in today.cables if neighbours else ():
        if cable.purpose is Purpose.FABRIC and cable.a_device in neighbours:
            neighbours[cable.a_device].add(cable.b_device)
            neighbours[cable.b_device].add(cable.a_device)
    return neighbours


class _Routing:
    def __init__(
        self,
        shape: Shape,
        wiring: Wiring,
        space: AddressSpace,
        book: Addressing,
        due: Today,
        today: Today,
        oob_next_hop: int,
        tenants: Sequence[Tenant],
    ) -> None:
        self._tenants = TenantRoutes(tenants, today, space.prefixes.get(Network.EAST_WEST))
        self._overlay = _overlay_neighbours(due, today)
        self._shape, self._space, self._book = shape, space, book
        self._site = site = shape.spec.site

        self._vrfs: dict[str, set[str]] = defaultdict(set)
        self.loopbacks: dict[str, int] = {}
        far_ends: dict[tuple[str, str], int] = {}
        link, loopback, default = AddressKind.LINK, AddressKind.LOOPBACK, VrfName.DEFAULT
        for address in today.addresses:
            device, kind, subnet = address.device, address.kind, address.subnet
            if kind is loopback:
                self.loopbacks[device] = address.ip
            elif kind is link and subnet.vrf != default:
                self._vrfs[device].add(subnet.vrf)
                if subnet.kind is SubnetKind.UPLINK:
                    far_ends[device, address.interface] = address.ip

        here = {device.name for device in today.devices}
        self._peers: dict[str, list[Peer]] = defaultdict(list)
        for edge, _, cable in wiring.uplinks:
            if edge.name in here and cable.a_device in here:
                self._vrfs[cable.a_device] |= {VrfName.EXIT, VrfName.INBAND}
                if site.uplink.routing == "bgp":
                    own = site.uplink.peers[edge.number] if site.uplink.peers else UplinkPeer()
                    session = cable.a_port, far_ends.get((edge.name, cable.b_port), 0), own.asn or 0
                    policy = own.password or "", own.announce, own.accept
                    self._peers[cable.a_device].append(Peer(*session, edge.number + 1, *policy))

        in_band = VrfName.INBAND
        self._announced = tuple(s.prefix for s in today.subnets if s.vrf == in_band)
        pools = [site.pools.choice(network.key).prefix for network in shape.spec.networks]
        self.private = tuple(merge_prefixes([*pools, *(vlan.subnet for vlan in site.vlans.extra)]))
        _require_announceable(site, self._announced, space.prefixes[Network.NORTH_SOUTH])
        admins = book.admins[VrfName.OOB][: None if oob_next_hop else 1]
        self._oob_next_hop = oob_next_hop or admins[0].ip
        self._admin_leaves = {wiring.leaf_of(admin.device, admin.interface) for admin in admins}
        self._bonded = {end for a in today.attachments if a.segment for end, _ in a.ends()}

    def router(
        self,
        switch: Position,
        fabric: Fabric,
        asn: int,
        summaries: Mapping[str, tuple[Prefix, ...]],
    ) -> Router:
        name, east_west = switch.name, fabric.id.network is Network.EAST_WEST
        consolidated = self._shape.services.consolidated and fabric is self._shape.north_south
        vrfs = self._vrfs[name] | ({VrfName.GPU} if consolidated else set())
        tenants = tuple(self._tenants.on(name, summaries, self._peers[name]))
        vrfs |= {own.vrf for own in tenants} | {leak.vrf for own in tenants for leak in own.leaks}
        bonded, in_overlay = name in self._bonded, name in self._overlay
        summary_vrf = VrfName.GPU if consolidated or in_overlay else VrfName.DEFAULT
        model = fabric.leaf_model if switch.series.role is Role.LEAF else fabric.spine_model
        return Router(
            asn=asn,
            loopback=self.loopbacks[name],
            evpn=in_overlay or not fabric.compute or fabric.compute.rails_are_bridged,
            vrfs=tuple(self._vrf(name, vrf) for vrf in sorted(vrfs)),
            summaries=summaries.get(summary_vrf, ()),
            summary_vrf=summary_vrf,
            segment_mac=_segment_mac(self._shape, switch, fabric) if bonded else "",
            tracked_links=tracked_links(self._shape, fabric) if bonded else (),
            adaptive_routing=(east_west or consolidated)
            and fabric.gbps in model.adaptive_routing_gbps,
            exit=self._exit(name) if VrfName.EXIT in vrfs else None,
            overlay_peers=tuple(sorted(self.loopbacks[n] for n in self._overlay.get(name, ()))),
            tenants=tenants,
            shared_hosts=tuple(sorted(self._tenants.shared_hosts.get(name, ()))),
        )

    def _vrf(self, switch: str, name: str) -> Vrf:
        if tenant := self._tenants.tenant.get(name):
            firewall = self._tenants.next_hop(switch, name)
            return tenant.vrf._replace(default_via=firewall) if firewall else tenant.vrf
        servers = tuple(address.ip for address in self._book.admins.get(name, ()))
        default_via = 0
        if name == VrfName.EXIT:
            default_via = self._book.firewall
        elif name == VrfName.OOB and switch in self._admin_leaves:
            default_via = self._oob_next_hop
        # A route for every BMC would overflow an OOB leaf, and an extra hop costs it little.
        host_routes = name not in (VrfName.OOB, VrfName.HOSTS)
        return self._space.numbers.vrf(name)._replace(
            dhcp_servers=servers, default_via=default_via, host_routes=host_routes
        )

    def _exit(self, switch: str) -> Exit:
        return Exit(tuple(self._peers[switch]), self._announced, self.private)


def _segment_mac(shape: Shape, switch: Position, fabric: Fabric) -> str:
    storage = _STORAGE_MACS * (fabric.id.network is Network.STORAGE)
    if switch.pod and shape.spec.pods[switch.pod].compute.number:
        return _LATER_SEGMENT_MAC.format(*divmod(storage + switch.pod, 256), switch.index // 2)
    pair = (switch.number - switch.origin) // 2
    return _SEGMENT_MAC.format(*divmod(_FIRST_PAIR_MAC[switch.series] + storage + pair, 256))


def _require_announceable(site: Site, in_band: tuple[Prefix, ...], pool: Prefix) -> None:
    """What is outside the pool would come back from the router as a route of its own."""
    for number, peer in enumerate(site.uplink.peers or ()):
        for index, prefix in enumerate(peer.announce):
            covers = any(prefix.holds(own.first) and prefix.length <= own.length for own in in_band)
            if prefix not in in_band and not (
                covers and pool.holds(prefix.first) and pool.length <= prefix.length
            ):
                cause = f"{prefix} is no in-band subnet, nor a part of {pool} that covers one"
                remedy = f"The in-band subnets are {listed(list(map(str, in_band)))}."
                raise site.error(("uplink", "peers", number, "announce", index), cause, remedy)
