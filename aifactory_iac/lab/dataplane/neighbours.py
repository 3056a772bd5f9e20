"""What is plugged into the switches: servers, controllers, and the customer's routers.

These are not configured through an API, so they take their addresses from the plan.
"""

from collections.abc import Collection, Iterator

from aifactory_iac.catalog import Appliance
from aifactory_iac.ipv4 import dotted_quad
from aifactory_iac.plan import Address, AddressKind, Device, Plan, VrfName

OUTSIDE = "192.0.2.1"
"""An address beyond the uplink, which every edge router answers for."""

_OUTSIDE_AS = 65001
_FIRST_TABLE = 10


def namespace_of(device: Device, port: str) -> str:
    """A controller is a computer of its own, named as in the inventory."""
    ports = device.chassis.management if isinstance(device.chassis, Appliance) else {}
    has_one = len(ports) == 1 and device.role != "edge"
    is_own = has_one or port not in ports or (ports[port] == "host" and device.role != "edge")
    return device.name if is_own else f"{device.name}-{port}"


def host_links(plan: Plan, device: Device, ports: Collection[str]) -> Iterator[str]:
    """Each address has a routing table of its own, so that an answer leaves as it came."""
    interfaces = {*ports}
    for bond, members in _bonds(plan, device, ports).items():
        interfaces.add(bond)
        yield f"link add name {bond} type bond mode 802.3ad lacp_rate fast miimon 100"
        yield from (f"link set dev {port} master {bond}" for port in members)
    yield from (f"link set dev {name} up" for name in sorted({"lo", *interfaces}))
    own = [a for a in plan.addresses_of[device.name] if a.interface.split(".")[0] in interfaces]
    for table, address in enumerate(own, start=_FIRST_TABLE):
        yield from _address(plan, device, address, table)
    # What a program gets that does not choose its source.
    routed = [address for address in own if address.subnet.gateway]
    if first := min(routed, key=lambda a: a.subnet.vrf != VrfName.INBAND, default=None):
        yield f"route add default via {dotted_quad(first.subnet.gateway)}"
    for address in routed:
        if address is not first and address.subnet.vrf in (VrfName.STORAGE, VrfName.OOB):
            pool = next(use.prefix for use in plan.pools if use.network is address.subnet.network)
            yield f"route replace {pool} via {dotted_quad(address.subnet.gateway)}"
    if is_edge(device, ports):
        yield f"address add {OUTSIDE}/32 dev lo"


def is_edge(device: Device, ports: Collection[str]) -> bool:
    return device.role == "edge" and all(namespace_of(device, p) == device.name for p in ports)


def edge_config(plan: Plan, device: Device, ports: Collection[str]) -> str:
    """A router that offers a default route to whoever is on its ports."""
    if not is_edge(device, ports) or plan.site.uplink.routing != "bgp":
        return ""
    sessions, asn = {}, _OUTSIDE_AS
    for cable in plan.cables_of[device.name]:
        if cable.b_device == device.name:
            exit_ = plan.routers[cable.a_device].exit
            peer = next(p for p in exit_.peers if p.port == cable.a_port) if exit_ else None
            assert peer
            asn = peer.asn or asn
            name = dotted_quad(peer.address ^ 1) if peer.address else cable.b_port
            sessions[name] = "" if peer.address else " interface"
    router_id = dotted_quad(plan.addresses_of[device.name][0].ip)
    lines = (
        *("frr defaults datacenter", f"router bgp {asn}", f" bgp router-id {router_id}"),
        " timers bgp 30 90",
        *(f" neighbor {name}{kind} remote-as external" for name, kind in sessions.items()),
        " address-family ipv4 unicast",
        *(f"  neighbor {name} default-originate" for name in sessions),
    )
    return "\n".join([*lines, ""])


def _bonds(plan: Plan, device: Device, ports: Collection[str]) -> dict[str, list[str]]:
    """The ports of each segment, under the name that the plan gives its untagged address."""
    bonds: dict[str, list[str]] = {}
    named = {address.subnet: address.interface for address in plan.addresses_of[device.name]}
    for cable in plan.cables_of[device.name]:
        is_a = cable.a_device == device.name
        port, switch = (cable.a_port, cable.b_device) if is_a else (cable.b_port, cable.a_device)
        for attachment in plan.attachments_of.get(switch, ()) if port in ports else ():
            if attachment.segment and cable in attachment.links:
                bonds.setdefault(named[attachment.untagged], []).append(port)
    return bonds


def _address(plan: Plan, device: Device, address: Address, table: int) -> Iterator[str]:
    name, subnet = address.interface, address.subnet
    if address.kind is AddressKind.GATEWAY and device != _first_edge(plan):
        return
    if "." in name:
        yield f"link add link {name.split('.')[0]} name {name} up type vlan id {subnet.vlan}"
    yield f"address add {address.cidr} dev {name}"
    if subnet.gateway:
        yield f"route add table {table} {subnet.prefix} dev {name}"
        yield f"route add table {table} default via {dotted_quad(subnet.gateway)} dev {name}"
        yield f"rule add from {dotted_quad(address.ip)} table {table}"


def _first_edge(plan: Plan) -> Device:
    """Of two firewalls, it holds the address that they share."""
    return next(device for device in plan.devices if device.role == "edge")
