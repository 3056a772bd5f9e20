"""Each switch's AS number, VRFs, summaries and uplink sessions."""

from collections import defaultdict

from aifactory_iac.common.addresses import Prefix, merge_prefixes
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import AddressKind, Exit, Network, Peer, Router, Vrf, VrfName
from aifactory_iac.planner.addressing import Addressing, AddressSpace
from aifactory_iac.planner.addressing.demand import as_index
from aifactory_iac.planner.addressing.scheme import FIRST_HOST, SHARED_HOSTS
from aifactory_iac.planner.devices import Position, Positions
from aifactory_iac.planner.growth import Today
from aifactory_iac.planner.shape import Fabric, Series, Shape
from aifactory_iac.planner.wiring import Wiring, tracked_links

# Cumulus Linux keeps 44:38:39:ff:xx:xx free for addresses that switches share.
_SEGMENT_MAC = "44:38:39:ff:{:02x}:{:02x}"
_FIRST_PAIR_MAC = {Series.LEAF: 0x0100, Series.SHARED_LEAF: 0x6000}
_STORAGE_MACS = 0x8000
# In the admin servers' subnet: after the hosts, and the two addresses that ZTP may lease.
_VRRP_HOST = FIRST_HOST + SHARED_HOSTS + 2


def route(
    shape: Shape,
    positions: Positions,
    wiring: Wiring,
    space: AddressSpace,
    addressing: Addressing,
    today: Today,
) -> dict[str, Router]:
    routing = _Routing(shape, wiring, space, addressing, today)
    here = {device.name for device in today.devices}
    fabrics = {fabric.id: fabric for fabric in shape.fabrics}
    return {
        switch.name: routing.router(switch, fabrics[fabric])
        for (fabric, *_), switch in positions.switches.items()
        if switch.name in here and switch.name in addressing.loopbacks
    }


class _Routing:
    def __init__(
        self, shape: Shape, wiring: Wiring, space: AddressSpace, book: Addressing, today: Today
    ) -> None:
        self._shape, self._space, self._book = shape, space, book
        self._site = site = shape.spec.site
        self._bridged = shape.spec.compute.rails_are_bridged

        self._vrfs: dict[str, set[str]] = defaultdict(set)
        link, default = AddressKind.LINK, VrfName.DEFAULT
        for device, _, kind, _, subnet in today.addresses:
            if kind is link and subnet.vrf != default:
                self._vrfs[device].add(subnet.vrf)

        here = {device.name for device in today.devices}
        self._peers: dict[str, list[Peer]] = defaultdict(list)
        for edge, _, cable in wiring.uplinks:
            if edge.name in here and cable.a_device in here:
                self._vrfs[cable.a_device] |= {VrfName.EXIT, VrfName.INBAND}
                if site.uplink.routing == "bgp":
                    far = book.peer_addresses.get((cable.a_device, cable.a_port), 0)
                    asn = site.uplink.peers[edge.number].asn if site.uplink.peers else None
                    self._peers[cable.a_device].append(Peer(cable.a_port, far, asn or 0))

        in_band = VrfName.INBAND
        self._announced = tuple(s.prefix for s in today.subnets if s.vrf == in_band)
        pools = [
            p
            for n, p in space.prefixes.items()
            if shape.spec.compute.planes or n is not Network.EAST_WEST
        ]
        self._private = tuple(merge_prefixes([*pools, *(vlan.subnet for vlan in site.vlans.extra)]))
        admins = book.admins[VrfName.OOB]
        # A tool that manages the admin servers would not run VRRP between them.
        if len(admins) > 1 and "dhcp" not in site.managed_elsewhere:
            self._oob_next_hop = admins[0].subnet.prefix.first + _VRRP_HOST
        else:
            admins, self._oob_next_hop = admins[:1], admins[0].ip
        self._admin_leaves = {wiring.leaf_of(admin.device, admin.interface) for admin in admins}
        self._bonded = {end for a in today.attachments if a.segment for end, _ in a.ends()}

    def router(self, switch: Position, fabric: Fabric) -> Router:
        name, east_west = switch.name, fabric.id.network is Network.EAST_WEST
        consolidated = self._shape.services.consolidated and fabric is self._shape.north_south
        index = as_index(fabric.clos, switch.series, switch.number)
        vrfs = self._vrfs[name] | ({VrfName.GPU} if consolidated else set())
        bonded = name in self._bonded
        model = fabric.leaf_model if switch.series.role is Role.LEAF else fabric.spine_model
        return Router(
            asn=self._space.numbers.as_number(fabric.id, switch.series, index),
            loopback=self._book.loopbacks[name],
            evpn=self._bridged or not east_west,
            vrfs=tuple(self._vrf(name, vrf) for vrf in sorted(vrfs)),
            summaries=self._summaries(name),
            summary_vrf=VrfName.GPU if consolidated else VrfName.DEFAULT,
            segment_mac=_segment_mac(switch, fabric) if bonded else "",
            tracked_links=tracked_links(self._shape, fabric) if bonded else (),
            adaptive_routing=(east_west or consolidated)
            and fabric.gbps in model.adaptive_routing_gbps,
            exit=self._exit(name) if VrfName.EXIT in vrfs else None,
        )

    def _summaries(self, switch: str) -> tuple[Prefix, ...]:
        blocks = self._book.summaries.get(switch, {})
        return tuple(
            block for block, node in blocks.items() if node < self._shape.spec.compute.slots
        )

    def _vrf(self, switch: str, name: str) -> Vrf:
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
        return Exit(tuple(self._peers[switch]), self._announced, self._private)


def _segment_mac(switch: Position, fabric: Fabric) -> str:
    first = _FIRST_PAIR_MAC[switch.series] + _STORAGE_MACS * (fabric.id.network is Network.STORAGE)
    return _SEGMENT_MAC.format(*divmod(first + switch.number // 2, 256))
