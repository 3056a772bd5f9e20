"""The switches' own addresses: loopbacks, one in each routed VLAN, and customer uplinks."""

from collections import Counter, defaultdict

from aifactory_iac.catalog.ports import BOND
from aifactory_iac.common.addresses import Prefix, dotted_quad, power_of_two
from aifactory_iac.plan import (
    Address,
    AddressKind,
    Attachment,
    Cable,
    Network,
    Subnet,
    SubnetKind,
    VrfName,
)
from aifactory_iac.planner.addressing import scheme
from aifactory_iac.planner.addressing.demand import demand_of
from aifactory_iac.planner.addressing.records import Addressing
from aifactory_iac.planner.addressing.servers import extra_subnets, segment_of
from aifactory_iac.planner.addressing.space import AddressSpace
from aifactory_iac.planner.positions import Positions
from aifactory_iac.planner.shape import FabricId, Shape
from aifactory_iac.planner.wiring import Wiring
from aifactory_iac.site import Site

# The network and broadcast addresses, the gateway, and one host.
_OVERHEAD = 4
# The network and broadcast addresses, the gateway, three for the firewalls and two for switches.
_FIREWALL_SUBNET = 8


def address_loopbacks(
    book: Addressing, shape: Shape, positions: Positions, space: AddressSpace
) -> None:
    demand, counted = demand_of(shape), Counter[FabricId]()
    subnets = {
        fabric: space.loopback_subnets(
            fabric, demand.switches[fabric] if fabric.network in space.dense else slot
        )
        for fabric, slot in demand.loopback_slots.items()
    }
    for (fabric, series, number), switch in positions.switches.items():
        if fabric not in subnets:
            continue
        counted[fabric] += 1
        is_dense = fabric.network in space.dense
        ip = space.loopback(
            fabric, counted[fabric] if is_dense else scheme.loopback_slot(series, number)
        )
        subnet = next(subnet for subnet in subnets[fabric] if subnet.prefix.holds(ip))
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
            cause = "no server of this site is among these members"
            raise site.error((*key, "members"), cause, "Name others.")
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


def address_uplinks(book: Addressing, site: Site, wiring: Wiring, space: AddressSpace) -> None:
    if site.uplink.routing == "static":
        _firewalls(book, site, wiring, space)
        return
    peers, cut = site.uplink.peers, site.uplink.subnet
    if cut:
        _require(site, cut, 2 * len(wiring.uplinks))
    for edge, number, cable in wiring.uplinks:
        if peers and (stated := peers[edge.number].addresses):
            far, length = stated[list(edge.ports).index(cable.b_port)]
            _numbered(book, cable, Prefix.around(far, length), far)
        elif cut:
            _numbered(book, cable, Prefix(cut.first + 2 * number, 31), cut.first + 2 * number + 1)


def _require(site: Site, prefix: Prefix, addresses: int) -> None:
    if prefix.size < addresses:
        needed = Prefix.sized(0, power_of_two(addresses)).length
        remedy = f"The uplink needs a /{needed}. Widen it, or remove the line."
        raise site.error(("uplink", "subnet"), f"{prefix} is too small", remedy)


def _numbered(book: Addressing, cable: Cable, prefix: Prefix, far: int) -> None:
    subnet = Subnet(Network.NORTH_SOUTH, SubnetKind.UPLINK, "uplink", VrfName.EXIT, prefix)
    own = prefix.first + prefix.last - far
    book.addresses += (
        Address(cable.a_device, cable.a_port, AddressKind.LINK, own, subnet),
        Address(cable.b_device, cable.b_port, AddressKind.LINK, far, subnet),
    )


def _firewalls(book: Addressing, site: Site, wiring: Wiring, space: AddressSpace) -> None:
    subnet = space.shared_subnet(scheme.FIREWALLS)
    prefix = site.uplink.subnet or subnet.prefix
    _require(site, prefix, _FIREWALL_SUBNET)
    book.firewall = site.uplink.next_hop or prefix.first + 4
    usable = range(prefix.first + 1, prefix.last - 2)
    if book.firewall not in usable:
        cause = "it is the subnet's own, or a switch's"
        remedy = f"Use one from {dotted_quad(usable[0])} to {dotted_quad(usable[-1])}."
        raise site.error(("uplink", "next_hop"), cause, remedy)
    gateway, *own = (ip for ip in usable[:4] if ip != book.firewall)
    subnet = subnet._replace(prefix=prefix, gateway=gateway)

    links = defaultdict(list)
    for edge, _, cable in wiring.uplinks:
        links[edge].append(cable)
    for (edge, cables), ip in zip(links.items(), own, strict=False):
        book.addresses += (
            Address(edge.name, BOND, AddressKind.HOST, ip, subnet),
            Address(edge.name, BOND, AddressKind.GATEWAY, book.firewall, subnet),
        )
        book.attachments.append(Attachment(tuple(cables), subnet, segment=segment_of(edge)))
