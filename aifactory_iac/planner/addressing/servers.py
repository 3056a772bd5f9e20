"""The addresses and VLANs of each server's bond, and of its GPU adapters."""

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
from aifactory_iac.planner.addressing.records import Addressing
from aifactory_iac.planner.addressing.space import AddressSpace
from aifactory_iac.planner.devices import Position
from aifactory_iac.planner.shape import Shape
from aifactory_iac.planner.wiring import Bond, Wiring
from aifactory_iac.site import Site
from aifactory_iac.site.spec import SiteSpec

STORAGE_BOND = "bond1"

_MEMBERS = {Role.NODE: "nodes", Role.SUPPORT: "support", Role.STORAGE: "storage"}
_FIRST_SEGMENT = {Role.NODE: 1, Role.SUPPORT: 1_000_001, Role.UFM: 1_000_001}
_FIRST_SEGMENT |= {Role.STORAGE: 2_000_001, Role.EDGE: 3_000_001}
_STORAGE_BOND_SEGMENTS = 4_000_000


def segment_of(device: Position) -> int:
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
    for bond in wiring.bonds:
        server, links, fabric = bond
        if fabric is Network.STORAGE and spec.storage.on_infiniband:
            address_ipoib_storage(book, bond, space)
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
    return server.group.mounts_storage if server.group else not spec.compute.server.storage


def _subnet(server: Position, network: Network, space: AddressSpace) -> Subnet:
    in_band = network is Network.NORTH_SOUTH
    if server.role is Role.NODE:
        return space.pod_subnet(scheme.IN_BAND if in_band else scheme.NODE_STORAGE, server.pod)
    if server.role is Role.STORAGE:
        kind = scheme.STORAGE_IN_BAND if in_band else scheme.STORAGE_SERVERS
    else:
        kind = scheme.SUPPORT_IN_BAND if in_band else scheme.SUPPORT_STORAGE
    return space.shared_subnet(kind, server.number)


def address_ipoib_storage(book: Addressing, bond: Bond, space: AddressSpace) -> None:
    """Nodes count up from the bottom, and the shared servers down from the top."""
    subnet, server = space.ipoib(Network.STORAGE), bond.server
    for port, link in enumerate(bond.links):
        if server.role is Role.NODE or subnet.id in book.dense:
            book.host(server.name, link.a_port, subnet, server.number * len(bond.links) + port)
        else:
            ip = subnet.prefix.last - 1 - scheme.ipoib_place(server.role, server.number) - port
            book.addresses.append(Address(server.name, link.a_port, AddressKind.HOST, ip, subnet))


def address_rails(book: Addressing, shape: Shape, wiring: Wiring, space: AddressSpace) -> None:
    if shape.spec.compute.rails_on_infiniband:
        address_ipoib_rails(book, wiring, space)
        return
    if not shape.spec.compute.rails_are_bridged:
        vrf = VrfName.GPU if shape.services.consolidated else VrfName.DEFAULT
        _routed(book, wiring, space, vrf)
        return
    for node, cable in wiring.rails:
        subnet = space.rail_subnet(cable.plane, cable.rail, node.pod)
        book.host(node.name, cable.a_port, subnet, node.index)
        book.attachments.append(Attachment((cable,), subnet))


def _routed(book: Addressing, wiring: Wiring, space: AddressSpace, vrf: str) -> None:
    network, host, link = Network.EAST_WEST, AddressKind.HOST, AddressKind.LINK
    kind = SubnetKind.RAIL
    blocks: dict[tuple[int, int, int], tuple[int, str]] = {}
    purposes = {(plane, rail): f"plane {plane} rail {rail}" for plane, rail, _ in space.rails()}
    for node, cable in wiring.rails:
        plane, rail = cable.plane, cable.rail
        block, slot = divmod(node.number, space.block_nodes)
        if (key := (plane, rail, block)) not in blocks:
            blocks[key] = space.rail_block(plane, rail, node.number).first, purposes[plane, rail]
        first, purpose = blocks[key]
        gateway = first + 2 * slot
        subnet = Subnet(network, kind, purpose, vrf, Prefix(gateway, 31), gateway)
        book.addresses.append(Address(node.name, cable.a_port, host, gateway + 1, subnet))
        book.addresses.append(Address(cable.b_device, cable.b_port, link, gateway, subnet))


def address_ipoib_rails(book: Addressing, wiring: Wiring, space: AddressSpace) -> None:
    subnets = {rail: space.ipoib(Network.EAST_WEST, rail) for _, rail, _ in space.rails()}
    for node, cable in wiring.rails:
        book.host(node.name, cable.a_port, subnets[cable.rail], node.number)
    for rail, (ufm, cable) in enumerate(wiring.managers, start=1):
        subnet = subnets[rail]
        book.addresses.append(
            Address(ufm.name, cable.a_port, AddressKind.HOST, subnet.prefix.last - 1, subnet)
        )
