"""The addresses and VLANs of each server's bond."""

from aifactory_iac.plan import Attachment, Network, Subnet, VrfName
from aifactory_iac.planner.addressing import scheme
from aifactory_iac.planner.addressing.book import Addressing
from aifactory_iac.planner.addressing.space import AddressSpace
from aifactory_iac.planner.roster import Position
from aifactory_iac.planner.wiring import Wiring
from aifactory_iac.site import Site

BOND = "bond0"

_MEMBERS = {"node": "nodes", "support": "support", "storage": "storage"}
_FIRST_SEGMENT = {"node": 1, "support": 1_000_001, "storage": 2_000_001, "edge": 3_000_001}


def segment_of(device: Position) -> int:
    return _FIRST_SEGMENT[device.role] + device.number


def extra_subnets(site: Site) -> list[Subnet]:
    return [
        Subnet(
            Network.STORAGE if vlan.vrf == VrfName.STORAGE else Network.NORTH_SOUTH,
            vlan.name,
            vlan.vrf,
            vlan.subnet,
            gateway=vlan.subnet.first + 1,
            vlan=vlan.id,
            vni=vlan.id,
        )
        for vlan in site.vlans.extra
    ]


def address_bonds(book: Addressing, site: Site, wiring: Wiring, space: AddressSpace) -> None:
    extras = list(zip(site.vlans.extra, extra_subnets(site), strict=True))
    extras_of = {
        role: tuple(subnet for vlan, subnet in extras if word in vlan.members)
        for role, word in _MEMBERS.items()
    }
    for server, links in wiring.bonds:
        place, (untagged, *tagged) = _subnets(server, space)
        address = book.host(server.name, BOND, untagged, place)
        for subnet in tagged:
            book.host(server.name, f"{BOND}.{subnet.vlan}", subnet, place)
        if server.group and server.group.admin:
            book.admins[untagged.vrf].append(address)
        vlans = (*tagged, *extras_of[server.role])
        book.attachments.append(Attachment(links, untagged, vlans, segment_of(server)))


def _subnets(server: Position, space: AddressSpace) -> tuple[int, list[Subnet]]:
    """A server's place in its subnets, and those subnets, the untagged one first."""
    if server.group is None:
        kinds = (scheme.IN_BAND, scheme.NODE_STORAGE)
        return server.index, [space.pod_subnet(kind, server.pod) for kind in kinds]
    if server.role == "support":
        shared = [scheme.SUPPORT_IN_BAND, scheme.SUPPORT_STORAGE]
    elif server.group.network == Network.NORTH_SOUTH:
        shared = [scheme.STORAGE_IN_BAND]
    else:
        shared = [scheme.STORAGE_SERVERS]
    place = server.number % scheme.SHARED_HOSTS
    return place, [space.shared_subnet(kind, server.number) for kind in shared]
