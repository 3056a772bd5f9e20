"""The address and VLAN of each management port.

A server's own port is in the VRF HOSTS, and every BMC and switch in the VRF OOB. Nothing leaks
between the two. Only an admin server has a leg in both.
"""

from collections import Counter

from aifactory_iac.catalog import Appliance
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Attachment, BootstrapLease, Subnet, VrfName
from aifactory_iac.planner.addressing import scheme
from aifactory_iac.planner.addressing.records import Addressing
from aifactory_iac.planner.addressing.space import AddressSpace
from aifactory_iac.planner.devices import Position
from aifactory_iac.planner.wiring import Wiring


def address_management(book: Addressing, wiring: Wiring, space: AddressSpace) -> None:
    in_rack: Counter[int] = Counter()
    for device, cable in wiring.management:
        port = cable.a_port
        if device.fabric or device.role is Role.EDGE:
            subnet, place = _switch(device, space)
        elif device.role is Role.NODE:
            subnet, place = _node(device, port, space)
        elif device.group:
            subnet, place = _shared(space, _server_subnets(device, port), device.number)
        else:
            room = space.room
            subnet = space.pod_subnet(scheme.RACK_PARTS, device.pod)
            place = device.number % room.racks * room.rack_ports + in_rack[device.number]
            in_rack[device.number] += 1
        address = book.host(device.name, port, subnet, place)

        tagged: tuple[Subnet, ...] = ()
        if device.group and device.group.admin and _is_host(device, port):
            hosts = space.shared_subnet(scheme.SUPPORT_HOSTS)
            leg = book.host(device.name, f"{port}.{hosts.vlan}", hosts, place)
            book.admins[subnet.vrf].append(address)
            book.admins[hosts.vrf].append(leg)
            tagged = (hosts,)
        book.attachments.append(Attachment((cable,), subnet, tagged))
        if device.role is Role.NODE:
            _address_arm_side(book, device, port, space)


def bootstrap_leases(book: Addressing, wiring: Wiring) -> dict[str, BootstrapLease]:
    """For the leaves of the first two admin servers, the addresses that follow the last one's."""
    admins = book.admins[VrfName.OOB]
    last = max(address.ip for address in admins)
    return {
        admin.device: BootstrapLease(wiring.leaf_of(admin.device, admin.interface), last + number)
        for number, admin in enumerate(admins[:2], start=1)
    }


def _address_arm_side(book: Addressing, node: Position, port: str, space: AddressSpace) -> None:
    """It shares the cable of its card's BMC, and so its VLAN."""
    room = space.room
    for card, side in enumerate(room.arm_sides):
        if side.bmc == port:
            subnet = space.pod_subnet(scheme.BMCS, node.pod)
            place = node.index * len(room.arm_sides) + card
            if room.arm_subnet_size:
                subnet = book.secondaries.setdefault(subnet, space.arm_subnet(node.pod))
            else:
                place += room.bmcs
            book.host(node.name, side.interface, subnet, place)


def _is_host(device: Position, port: str) -> bool:
    return isinstance(device.chassis, Appliance) and device.chassis.management[port] == "host"


def _shared(space: AddressSpace, kind: scheme.SharedSubnets, place: int) -> tuple[Subnet, int]:
    return space.shared_subnet(kind, place), place % scheme.SHARED_HOSTS


def _switch(device: Position, space: AddressSpace) -> tuple[Subnet, int]:
    if device.fabric is None:
        return _shared(space, scheme.SHARED_SWITCHES, scheme.edge_place(device.number))
    if device.pod == 0:
        place = scheme.shared_switch_place(device.fabric, device.series, device.number)
        return _shared(space, scheme.SHARED_SWITCHES, place)
    place = space.room.switch_offsets[device.fabric, device.series] + device.index
    return space.pod_subnet(scheme.SWITCHES, device.pod), place


def _node(node: Position, port: str, space: AddressSpace) -> tuple[Subnet, int]:
    ports = space.room.bmc_ports
    if port not in ports:
        return space.pod_subnet(scheme.HOSTS, node.pod), node.index
    return space.pod_subnet(scheme.BMCS, node.pod), node.index * len(ports) + ports.index(port)


def _server_subnets(server: Position, port: str) -> scheme.SharedSubnets:
    if server.role is Role.STORAGE:
        return scheme.STORAGE_BMCS
    if not _is_host(server, port):
        return scheme.SUPPORT_BMCS
    return scheme.ADMIN if server.group and server.group.admin else scheme.SUPPORT_HOSTS
