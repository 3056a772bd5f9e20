"""Every address and VLAN of the site at its full size."""

from aifactory_iac.planner.addressing.management import address_management
from aifactory_iac.planner.addressing.records import Addressing
from aifactory_iac.planner.addressing.servers import address_bonds, address_rails
from aifactory_iac.planner.addressing.space import AddressSpace
from aifactory_iac.planner.addressing.switches import (
    address_loopbacks,
    address_uplinks,
    address_vlans,
)
from aifactory_iac.planner.positions import Positions
from aifactory_iac.planner.shape import Shape
from aifactory_iac.planner.wiring import Wiring

__all__ = ["AddressSpace", "Addressing", "assign_addresses"]


def assign_addresses(
    shape: Shape, positions: Positions, wiring: Wiring, space: AddressSpace
) -> Addressing:
    site, book = shape.spec.site, Addressing(space.first_hosts)
    address_management(book, shape, wiring, space)
    address_bonds(book, shape.spec, wiring, space)
    address_uplinks(book, site, wiring, space)
    address_loopbacks(book, shape, positions, space)
    address_rails(book, shape, wiring, space)
    address_vlans(book, site)
    return book
