"""The addresses and VLANs of each server's bond, and of its GPU adapters."""

from collections.abc import Iterable
from itertools import accumulate, groupby

from aifactory_iac.catalog.ports import BOND
from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import (
    Address,
    AddressKind,
    Attachment,
    Network,
    Subnet,
    SubnetKind,
    VrfName,
)
from aifactory_iac.planner.addressing import scheme
from aifactory_iac.planner.addressing.dense import node_storage_ports
from aifactory_iac.planner.addressing.rails import RailSpace, whose
from aifactory_iac.planner.addressing.records import Addressing
from aifactory_iac.planner.addressing.space import AddressSpace
from aifactory_iac.planner.positions import Position
from aifactory_iac.planner.shape import Shape
from aifactory_iac.planner.wiring import Bond, Wiring
from aifactory_iac.planner.wiring.records import RailLink
from aifactory_iac.site import ComputeGroup, Site
from aifactory_iac.site.spec import SiteSpec

STORAGE_BOND = "bond1"

_MEMBERS = {Role.NODE: "nodes", Role.SUPPORT: "support", Role.STORAGE: "storage"}
_FIRST_SEGMENT = {Role.NODE: 1, Role.SUPPORT: 1_000_001, Role.UFM: 1_000_001}
_FIRST_SEGMENT |= {Role.STORAGE: 2_000_001, Role.EDGE: 3_000_001}
_STORAGE_BOND_SEGMENTS = 4_000_000
_LATER_GROUPS_SEGMENTS, _SEGMENTS_OF_A_GROUP = 8_000_001, 100_000


def segment_of(device: Position) -> int:
    if device.role is Role.NODE and device.compute and (group := device.compute.number):
        return _LATER_GROUPS_SEGMENTS + group * _SEGMENTS_OF_A_GROUP + device.number
    return _FIRST_SEGMENT[device.role] + device.number


def extra_subnets(site: Site) -> list[Subnet]:
    return [
        Subnet(
            Network.STORAGE if vlan.vrf == VrfName.STORAGE else Network.NORTH_SOUTH,
            SubnetKind.EXTRA_VLAN,
            vlan.name,
            vlan.vrf,
            vlan.subnet,
            gateway=vlan.subnet.first + 1,
            vlan=vlan.id,
            vni=vlan.id,
            id=scheme.extra_vlan_id(vlan.name),
        )
        for vlan in site.vlans.extra
    ]


def address_bonds(book: Addressing, spec: SiteSpec, wiring: Wiring, space: AddressSpace) -> None:
    extras = list(zip(spec.site.vlans.extra, extra_subnets(spec.site), strict=True))
    extras_of = {
        role: tuple(subnet for vlan, subnet in extras if word in vlan.members)
        for role, word in _MEMBERS.items()
    }
    ipoib = _IpoibStorage(book, spec, space) if spec.storage.on_infiniband else None
    for bond in wiring.bonds:
        server, links, fabric = bond
        if fabric is Network.STORAGE and ipoib:
            ipoib.address(bond)
            continue
        network = links[0].network
        is_second = network is Network.STORAGE and server.role is not Role.STORAGE
        place = server.number % scheme.SHARED_HOSTS if server.group else server.index
        untagged = _subnet(server, network, space)
        address = book.host(server.name, STORAGE_BOND if is_second else BOND, untagged, place)
        if server.group and server.group.admin and not is_second:
            book.admins[untagged.vrf].append(address)

        tagged: tuple[Subnet, ...] = ()
        if _takes_storage_vlan(spec, server):
            tagged = (_subnet(server, Network.STORAGE, space),)
            book.host(server.name, f"{BOND}.{tagged[0].vlan}", tagged[0], place)
        if fabric is Network.NORTH_SOUTH and not is_second:
            tagged += extras_of.get(server.role, ())
        segment = segment_of(server) + is_second * _STORAGE_BOND_SEGMENTS
        book.attachments.append(Attachment(links, untagged, tagged, segment))


def _takes_storage_vlan(spec: SiteSpec, server: Position) -> bool:
    """Whether it reaches storage over its north-south bond, for want of storage ports."""
    if spec.storage.fabric:
        return False
    if server.group:
        return server.group.mounts_storage
    return not (server.compute and server.compute.server.storage)


def _subnet(server: Position, network: Network, space: AddressSpace) -> Subnet:
    in_band = network is Network.NORTH_SOUTH
    if server.role is Role.NODE:
        return space.pod_subnet(scheme.IN_BAND if in_band else scheme.NODE_STORAGE, server.pod)
    if server.role is Role.STORAGE:
        kind = scheme.STORAGE_IN_BAND if in_band else scheme.STORAGE_SERVERS
    else:
        kind = scheme.SUPPORT_IN_BAND if in_band else scheme.SUPPORT_STORAGE
    return space.shared_subnet(kind, server.number)


class _IpoibStorage:
    """Nodes count up from the bottom, group after group, and shared servers down from the top."""

    def __init__(self, book: Addressing, spec: SiteSpec, space: AddressSpace) -> None:
        self._book, self._subnet = book, space.ipoib_of_storage()
        ports = node_storage_ports(spec)
        self._first = dict(zip(ports, accumulate(ports.values(), initial=0), strict=False))

    def address(self, bond: Bond) -> None:
        book, subnet, (server, links, _) = self._book, self._subnet, bond
        first = self._first[server.compute.number] if server.compute else 0
        for port, link in enumerate(links):
            if server.role is Role.NODE or subnet.id in book.dense:
                book.host(
                    server.name, link.a_port, subnet, first + server.number * len(links) + port
                )
            else:
                ip = subnet.prefix.last - 1 - scheme.ipoib_place(server.role, server.number) - port
                book.addresses.append(
                    Address(server.name, link.a_port, AddressKind.HOST, ip, subnet)
                )


def address_rails(book: Addressing, shape: Shape, wiring: Wiring, space: AddressSpace) -> None:
    for compute, links in groupby(wiring.rails, lambda link: link.node.compute):
        assert compute is not None
        if compute.rails_on_infiniband:
            _on_ipoib(book, compute, links, wiring, space)
        elif compute.rails_are_bridged:
            for node, cable in links:
                subnet = space.rail_subnet(cable.plane, cable.rail, node.pod)
                book.host(node.name, cable.a_port, subnet, node.index)
                book.attachments.append(Attachment((cable,), subnet))
        else:
            vrf = VrfName.GPU if shape.layout.consolidated == compute.name else VrfName.DEFAULT
            _routed(book, links, space.rail_spaces[compute.number], vrf)


def _routed(book: Addressing, links: Iterable[RailLink], space: RailSpace, vrf: str) -> None:
    network, host, link = Network.EAST_WEST, AddressKind.HOST, AddressKind.LINK
    kind = SubnetKind.RAIL
    blocks: dict[tuple[int, int, int], tuple[int, str]] = {}
    purposes = {
        (p, rail): whose(space.compute, f"plane {p} rail {rail}") for p, rail, _ in space.rails
    }
    for node, cable in links:
        plane, rail = cable.plane, cable.rail
        block, slot = divmod(node.number, space.block_nodes)
        if (key := (plane, rail, block)) not in blocks:
            blocks[key] = space.block(plane, rail, node.number).first, purposes[plane, rail]
        first, purpose = blocks[key]
        gateway = first + 2 * slot
        subnet = Subnet(network, kind, purpose, vrf, Prefix(gateway, 31), gateway)
        book.addresses.append(Address(node.name, cable.a_port, host, gateway + 1, subnet))
        book.addresses.append(Address(cable.b_device, cable.b_port, link, gateway, subnet))


def _on_ipoib(
    book: Addressing,
    compute: ComputeGroup,
    links: Iterable[RailLink],
    wiring: Wiring,
    space: AddressSpace,
) -> None:
    subnets = [space.ipoib_of_rail(compute, rail) for rail in range(1, compute.rails + 1)]
    for node, cable in links:
        book.host(node.name, cable.a_port, subnets[cable.rail - 1], node.number)
    managers = (link for link in wiring.managers if link.node.compute is compute)
    for subnet, (ufm, cable) in zip(subnets, managers, strict=False):
        book.addresses.append(
            Address(ufm.name, cable.a_port, AddressKind.HOST, subnet.prefix.last - 1, subnet)
        )
