"""IPoIB: an InfiniBand subnet is one broadcast domain, so these are flat and have no gateway."""

from aifactory_iac.plan import Address, AddressKind
from aifactory_iac.planner.addressing import scheme
from aifactory_iac.planner.addressing.book import Addressing
from aifactory_iac.planner.addressing.space import AddressSpace
from aifactory_iac.planner.wiring import Bond, Wiring


def address_ipoib_rails(book: Addressing, wiring: Wiring, space: AddressSpace) -> None:
    subnets = {rail: space.ipoib_rail(rail) for _, rail, _ in space.rails()}
    for node, cable in wiring.rails:
        book.host(node.name, cable.a_port, subnets[cable.rail], node.number)
    for rail, (ufm, cable) in enumerate(wiring.managers, start=1):
        subnet = subnets[rail]
        book.addresses.append(
            Address(ufm.name, cable.a_port, AddressKind.HOST, subnet.prefix.last - 1, subnet)
        )


def address_ipoib_storage(book: Addressing, bond: Bond, space: AddressSpace) -> None:
    """Nodes count up from the bottom, and the shared servers down from the top."""
    subnet, server = space.ipoib_storage(), bond.server
    for port, link in enumerate(bond.links):
        if server.role == "node":
            book.host(server.name, link.a_port, subnet, server.number * len(bond.links) + port)
        else:
            ip = subnet.prefix.last - 1 - scheme.ipoib_place(server.role, server.number) - port
            book.addresses.append(Address(server.name, link.a_port, AddressKind.HOST, ip, subnet))
