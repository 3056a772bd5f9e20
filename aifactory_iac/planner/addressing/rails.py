"""The addresses of the GPU adapters: a /31 for each port, or a VLAN for each rail."""

from aifactory_iac.common.addresses import Prefix
from aifactory_iac.plan import (
    Address,
    AddressKind,
    Attachment,
    Network,
    Subnet,
    SubnetKind,
    VrfName,
)
from aifactory_iac.planner.addressing.records import Addressing
from aifactory_iac.planner.addressing.space import AddressSpace
from aifactory_iac.planner.shape import Shape
from aifactory_iac.planner.wiring import Wiring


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
    current: dict[tuple[int, int], tuple[int, str]] = {}
    for node, cable in wiring.rails:
        plane, rail = cable.plane, cable.rail
        slot = node.number % space.block_nodes
        if slot == 0:
            block = space.rail_block(plane, rail, node.number)
            book.summaries[cable.b_device][block] = node.number
            current[plane, rail] = block.first, f"plane {plane} rail {rail}"
        first, purpose = current[plane, rail]
        gateway = first + 2 * slot
        subnet = Subnet(network, kind, purpose, vrf, Prefix(gateway, 31), gateway)
        book.addresses.append(Address(node.name, cable.a_port, host, gateway + 1, subnet))
        book.addresses.append(Address(cable.b_device, cable.b_port, link, gateway, subnet))


def address_ipoib_rails(book: Addressing, wiring: Wiring, space: AddressSpace) -> None:
    subnets = {rail: space.ipoib_rail(rail) for _, rail, _ in space.rails()}
    for node, cable in wiring.rails:
        book.host(node.name, cable.a_port, subnets[cable.rail], node.number)
    for rail, (ufm, cable) in enumerate(wiring.managers, start=1):
        subnet = subnets[rail]
        book.addresses.append(
            Address(ufm.name, cable.a_port, AddressKind.HOST, subnet.prefix.last - 1, subnet)
        )
