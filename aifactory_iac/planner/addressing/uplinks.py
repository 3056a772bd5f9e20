"""The addresses toward the customer: /31s for numbered BGP, or a VLAN for the firewalls."""

from collections import defaultdict

from aifactory_iac.common.addresses import Prefix, dotted_quad, power_of_two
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
from aifactory_iac.planner.addressing.servers import BOND, segment_of
from aifactory_iac.planner.addressing.space import AddressSpace
from aifactory_iac.planner.wiring import Wiring
from aifactory_iac.site import Site

# The network and broadcast addresses, the gateway, three for the firewalls and two for switches.
_FIREWALL_SUBNET = 8


def address_uplinks(book: Addressing, site: Site, wiring: Wiring, space: AddressSpace) -> None:
    if site.uplink.routing == "static":
        _firewalls(book, site, wiring, space)
    elif site.uplink.subnet:
        _numbered(book, site, site.uplink.subnet, wiring)


def _require(site: Site, prefix: Prefix, addresses: int) -> None:
    if prefix.size < addresses:
        needed = Prefix.sized(0, power_of_two(addresses)).length
        remedy = f"The uplink needs a /{needed}. Widen it, or remove the line."
        raise site.error(("uplink", "subnet"), f"{prefix} is too small", remedy)


def _numbered(book: Addressing, site: Site, prefix: Prefix, wiring: Wiring) -> None:
    _require(site, prefix, 2 * len(wiring.uplinks))
    for _, number, cable in wiring.uplinks:
        own = prefix.first + 2 * number
        subnet = Subnet(
            Network.NORTH_SOUTH, SubnetKind.UPLINK, "uplink", VrfName.EXIT, Prefix(own, 31)
        )
        book.addresses += (
            Address(cable.a_device, cable.a_port, AddressKind.LINK, own, subnet),
            Address(cable.b_device, cable.b_port, AddressKind.LINK, own + 1, subnet),
        )
        book.peer_addresses[cable.a_device, cable.a_port] = own + 1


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
