"""The switches' own addresses: loopbacks, and one in each VLAN that they route."""

from collections import defaultdict

from aifactory_iac.common.addresses import Prefix, power_of_two
from aifactory_iac.plan import Address, AddressKind, Subnet
from aifactory_iac.planner.addressing import scheme
from aifactory_iac.planner.addressing.demand import demand_of
from aifactory_iac.planner.addressing.records import Addressing
from aifactory_iac.planner.addressing.servers import extra_subnets
from aifactory_iac.planner.addressing.space import AddressSpace
from aifactory_iac.planner.devices import Positions
from aifactory_iac.planner.shape import Shape
from aifactory_iac.site import Site

# The network and broadcast addresses, the gateway, and one host.
_OVERHEAD = 4


def address_loopbacks(
    book: Addressing, shape: Shape, positions: Positions, space: AddressSpace
) -> None:
    subnets = {
        fabric: space.loopback_subnets(fabric, slot)
        for fabric, slot in demand_of(shape).loopback_slots.items()
    }
    for (fabric, series, number), switch in positions.switches.items():
        if fabric not in subnets:
            continue
        ip = space.loopback(fabric, scheme.loopback_slot(series, number))
        subnet = next(subnet for subnet in subnets[fabric] if subnet.prefix.holds(ip))
        book.loopbacks[switch.name] = ip
        book.addresses.append(Address(switch.name, "lo", AddressKind.LOOPBACK, ip, subnet))


def address_vlans(book: Addressing, site: Site) -> None:
    """Each switch takes the anycast gateway, and an address of its own from the subnet's top."""
    switches: dict[Subnet, dict[str, None]] = defaultdict(dict)
    for attachment in book.attachments:
        for subnet in (attachment.untagged, *attachment.tagged):
            for switch, _ in attachment.ends():
                switches[subnet][switch] = None

    for index, subnet in enumerate(extra_subnets(site)):
        key = ("vlans", "extra", index)
        if subnet not in switches:
            raise site.error((*key, "members"), "the site has none of these", "Name others.")
        if (needed := len(switches[subnet]) + _OVERHEAD) > subnet.prefix.size:
            length = Prefix.sized(0, power_of_two(needed)).length
            remedy = (
                f"Each of its {len(switches[subnet])} switches takes an address: use a /{length}."
            )
            raise site.error((*key, "subnet"), f"{subnet.prefix} is too small", remedy)

    switches |= {second: switches[own] for own, second in book.secondaries.items()}
    for subnet, names in switches.items():
        interface, top = f"vlan{subnet.vlan}", subnet.prefix.last - 1
        for rank, name in enumerate(names):
            book.addresses += (
                Address(name, interface, AddressKind.LINK, top - rank, subnet),
                Address(name, interface, AddressKind.GATEWAY, subnet.gateway, subnet),
            )
