"""What is plugged into the switches, and has no config of its own: controllers, rack parts and
the customer's routers. They take their addresses from the plan.
"""

import re
from collections.abc import Collection, Iterator

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import AddressKind, Device, Plan

OUTSIDE = "192.0.2.1"
"""An address beyond the uplink, which every edge router answers for."""

_OUTSIDE_AS = 65001
_BOND = "bond0"
_LONGEST_NAME = 15


def linux_name(port: str) -> str:
    """A router's port may have a name that Linux refuses, such as Ethernet1/1."""
    return re.sub("[/:]", "-", port)[-_LONGEST_NAME:].lstrip("-")


def namespace_of(device: Device, port: str) -> str:
    """A controller is a computer of its own, named as in the inventory."""
    ports = device.management
    has_one = len(ports) == 1 and device.role is not Role.EDGE
    is_own = (
        has_one or port not in ports or (ports[port] == "host" and device.role is not Role.EDGE)
    )
    return device.name if is_own else f"{device.name}-{port}"


def speaks_lldp(device: Device, port: str) -> bool:
    """Controllers and rack parts mostly do not."""
    is_computer = device.is_switch or device.role.is_server or device.role is Role.EDGE
    return is_computer and namespace_of(device, port) == device.name


def plain_links(plan: Plan, device: Device, ports: Collection[str]) -> Iterator[str]:
    interfaces = {"lo", *ports}
    if is_edge(device, ports):
        yield f"address add {OUTSIDE}/32 dev lo"
        if plan.site.uplink.routing == "static":
            interfaces.add(_BOND)
            yield f"link add name {_BOND} type bond mode 802.3ad lacp_rate fast miimon 100"
            yield from (f"link set dev {linux_name(port)} master {_BOND}" for port in ports)
    yield from (f"link set dev {linux_name(name)} up" for name in sorted(interfaces))
    # Of two firewalls, the first holds the address that they share.
    is_first = device == next(other for other in plan.devices if other.role == device.role)
    for address in plan.addresses_of[device.name]:
        if address.interface in interfaces and (
            is_first or address.kind is not AddressKind.GATEWAY
        ):
            yield f"address add {address.cidr} dev {linux_name(address.interface)}"
            if address.subnet.gateway:
                yield f"route replace default via {dotted_quad(address.subnet.gateway)}"


def is_edge(device: Device, ports: Collection[str]) -> bool:
    return device.role is Role.EDGE and all(namespace_of(device, p) == device.name for p in ports)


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
            own = (a.ip for a in plan.addresses_of[cable.a_device] if a.interface == cable.a_port)
            name = dotted_quad(next(own)) if peer.address else linux_name(cable.b_port)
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
