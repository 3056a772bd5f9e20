"""The address and VLAN of each management port.

A server's own port is in the VRF HOSTS, and every BMC and switch in the VRF OOB. Nothing leaks
between the two. Only an admin server has a leg in both.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain

from aifactory_iac.catalog import Appliance
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Attachment, BootstrapLease, Subnet, VrfName
from aifactory_iac.planner.addressing import scheme
from aifactory_iac.planner.addressing.demand import switch_place
from aifactory_iac.planner.addressing.records import Addressing
from aifactory_iac.planner.addressing.space import AddressSpace
from aifactory_iac.planner.lock.holding import Holding
from aifactory_iac.planner.positions import Position
from aifactory_iac.planner.shape import Fabric, FabricId, Shape
from aifactory_iac.planner.wiring import Wiring
from aifactory_iac.site import Site


def address_management(book: Addressing, shape: Shape, wiring: Wiring, space: AddressSpace) -> None:
    in_rack: Counter[tuple[int, int]] = Counter()
    fabrics = {fabric.id: fabric for fabric in shape.fabrics}
    edge, node = Role.EDGE, Role.NODE
    for device, cable in wiring.management:
        port = cable.a_port
        if device.fabric or device.role is edge:
            subnet, place = _switch(device, fabrics, space)
        elif device.role is node:
            subnet, place = _node(device, port, space)
        elif device.group:
            subnet, place = _shared(space, _server_subnets(device, port), device.number)
        else:
            room, rack = space.room_of(device.pod), (device.pod, device.number)
            subnet = space.pod_subnet(scheme.RACK_PARTS, device.pod)
            place = device.number % room.racks * room.rack_ports + in_rack[rack]
            in_rack[rack] += 1
        address = book.host(device.name, port, subnet, place)

        tagged: tuple[Subnet, ...] = ()
        if device.group and device.group.admin and _is_host(device, port):
            hosts = space.shared_subnet(scheme.SUPPORT_HOSTS)
            leg = book.host(device.name, f"{port}.{hosts.vlan}", hosts, place)
            book.admins[subnet.vrf].append(address)
            book.admins[hosts.vrf].append(leg)
            tagged = (hosts,)
        book.attachments.append(Attachment((cable,), subnet, tagged))
        if device.role is node:
            _address_arm_side(book, device, port, space)


_LEASES = 2


def oob_next_hop(held: Holding, book: Addressing) -> int:
    """The address that the admin servers share. 0 if they share none."""
    admins, locked = book.admins[VrfName.OOB], held.lock.settings.oob_next_hop
    # A tool that manages the admin servers would not run VRRP between them.
    if len(admins) == 1 or "dhcp" in held.site.managed_elsewhere:
        return 0
    usual = scheme.first_kept(admins[0].subnet.prefix, after=_LEASES)
    free = list(_free_for_admins(held.site, book, usual))
    hop = locked if locked in free else free[0]
    held.departs |= hop != free[0]
    return hop


def bootstrap_leases(
    site: Site, book: Addressing, wiring: Wiring, next_hop: int
) -> dict[str, BootstrapLease]:
    """For the leaves of the first two admin servers, the addresses that follow the last one's."""
    admins = book.admins[VrfName.OOB]
    after = max(address.ip for address in admins) + 1
    free = (ip for ip in _free_for_admins(site, book, after) if ip != next_hop)
    return {
        admin.device: BootstrapLease(wiring.leaf_of(admin.device, admin.interface), ip)
        for admin, ip in zip(admins[:_LEASES], free, strict=False)
    }


def _free_for_admins(site: Site, book: Addressing, start: int) -> Iterator[int]:
    subnet = book.admins[VrfName.OOB][0].subnet
    first, last = subnet.prefix.first, subnet.prefix.last
    taken, reserved = book.in_subnet(subnet), site.pools.reserved_prefixes
    for ip in chain(range(start, last), range(first + 1, min(start, last))):
        if ip not in taken and not any(own.holds(ip) for own in reserved):
            yield ip


def _address_arm_side(book: Addressing, node: Position, port: str, space: AddressSpace) -> None:
    """It shares the cable of its card's BMC, and so its VLAN."""
    room = space.room_of(node.pod)
    for card, side in enumerate(room.arm_sides):
        if side.bmc == port:
            subnet = space.pod_subnet(scheme.BMCS, node.pod)
            place = node.index * len(room.arm_sides) + card
            if room.arm_subnet_size:
                subnet = book.secondaries.setdefault(
                    subnet, space.pod_subnet(scheme.ARM_SIDES, node.pod)
                )
            else:
                place += room.bmcs
            book.host(node.name, side.interface, subnet, place)


def _is_host(device: Position, port: str) -> bool:
    return isinstance(device.chassis, Appliance) and device.chassis.management[port] == "host"


def _shared(space: AddressSpace, kind: scheme.SharedSubnets, place: int) -> tuple[Subnet, int]:
    return space.shared_subnet(kind, place), place % scheme.SHARED_HOSTS


def _switch(
    device: Position, fabrics: Mapping[FabricId, Fabric], space: AddressSpace
) -> tuple[Subnet, int]:
    if device.fabric is None:
        return _shared(space, scheme.SHARED_SWITCHES, scheme.edge_place(device.number))
    if device.pod == 0:
        place = switch_place(fabrics[device.fabric], device.series, device.number)
        return _shared(space, scheme.SHARED_SWITCHES, place)
    place = space.room_of(device.pod).switch_offsets[device.fabric, device.series] + device.index
    return space.pod_subnet(scheme.SWITCHES, device.pod), place


def _node(node: Position, port: str, space: AddressSpace) -> tuple[Subnet, int]:
    ports = space.room_of(node.pod).bmc_ports
    if port not in ports:
        return space.pod_subnet(scheme.HOSTS, node.pod), node.index
    return space.pod_subnet(scheme.BMCS, node.pod), node.index * len(ports) + ports.index(port)


def _server_subnets(server: Position, port: str) -> scheme.SharedSubnets:
    if server.role is Role.STORAGE:
        return scheme.STORAGE_BMCS
    if not _is_host(server, port):
        return scheme.SUPPORT_BMCS
    return scheme.ADMIN if server.group and server.group.admin else scheme.SUPPORT_HOSTS
