"""A server's interfaces, addresses and routes, as netplan takes them."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.networks import Role
from aifactory_iac.common.trees import Shared, Tree
from aifactory_iac.plan import Device, Network, Plan, Purpose, Subnet, SubnetKind, VrfName
from aifactory_iac.plan.clusters import is_in_band

# Room for VXLAN under the switches' 9216.
MTU = 9000
# InfiniBand's 4,096 less IPoIB's header.
IPOIB_MTU = 4092

_POOLED = (Network.STORAGE, Network.OOB)
_GUARDED = SubnetKind.TENANT_MANAGEMENT
_FIRST_TABLE = 101
# Any number that no interface gets will do: it is never written.
_MAIN_TABLE = -1
_RULE_PRIORITY = 1000
_LACP = Shared(
    {
        "mode": "802.3ad",
        "lacp-rate": "fast",
        "mii-monitor-interval": 100,
        "transmit-hash-policy": "layer3+4",
    }
)
# The DPU speaks LACP. A bond of its one port keeps the host's names as they are elsewhere.
_ONE_PORT = Shared({"mode": "active-backup", "mii-monitor-interval": 100})


class Interface(NamedTuple):
    name: str
    kind: str
    """As netplan's sections: `ethernets`, `bonds` or `vlans`."""
    mtu: int = 0
    members: tuple[str, ...] = ()
    vlan: int = 0
    rail: tuple[int, int] | None = None
    """Its plane and rail."""

    @property
    def is_infiniband(self) -> bool:
        return self.mtu == IPOIB_MTU


Leg = tuple[Interface, int, tuple[str, ...] | None]
"""An interface; its routing table, or 0 if it has no address; and what its gateway leads to."""


class Layout(NamedTuple):
    """A server's netplan without its addresses. Most servers of a site share one."""

    legs: tuple[Leg, ...]
    nameservers: Shared | None


class Servers:
    """The plan, with the indexes that every server's config needs."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.devices = [device for device in plan.devices if device.role.is_server]
        self._infiniband = {switch.name for switch in plan.switches if switch.is_infiniband}
        self._bonds = {a.links[0]: a for a in plan.attachments if a.segment}
        self._tagged = {
            a.links[0]: a.tagged for a in plan.attachments if a.tagged and not a.segment
        }
        self._extra_vlans = {vlan.id for vlan in plan.site.vlans.extra}
        self._rails = {
            compute: {(rail.plane, rail.rail): str(rail.prefix) for rail in rails}
            for compute, rails in plan.rails.items()
        }
        self._pools = {use.network: str(use.prefix) for use in plan.pools}
        hosts = [s for s in plan.subnets if s.vrf == VrfName.HOSTS and s.kind is not _GUARDED]
        self._hosts = [*(subnet.prefix for subnet in hosts), *plan.guarded.blocks]
        admins = [a for d in plan.admin_servers for a in plan.addresses_of[d.name]]
        self._admin_hosts = [s.prefix for s in hosts if any(a.subnet == s for a in admins)]
        # The admin servers' OOB addresses are out of a server's reach; their in-band ones are not.
        in_band = [a.ip for a in admins if a.subnet.vrf == VrfName.INBAND][:2]
        dns = {"": plan.site.services.dns or in_band} | {own.name: own.dns for own in plan.tenants}
        search = {"search": [plan.services.domain]} if plan.services.domain else {}
        self._nameservers = {
            owner: Shared({"addresses": list(map(dotted_quad, own)), **search})
            for owner, own in dns.items()
            if own
        }

    def interfaces(self, server: Device) -> Iterator[Interface]:
        """As its own system sees them."""
        return (interface for _, interface in self._with_tables(server))

    def _with_tables(self, server: Device) -> Iterator[tuple[int, Interface]]:
        """A routing table's number follows from the cabling, whatever the VLANs and the DPUs."""
        hidden = {port for side in self._plan.arm_sides_of(server) for port in side.hidden_ports}
        table, extra = _FIRST_TABLE, self._extra_vlans
        for interface in self.cabled(server):
            if hidden and interface.kind == "bonds":
                seen = tuple(port for port in interface.members if port not in hidden)
                yield table, Interface(interface.name, "bonds", interface.mtu, seen)
            elif interface.name not in hidden:
                yield table, interface
            # An extra VLAN has no address of ours, so it takes no table.
            table += interface.vlan not in extra

    def cabled(self, server: Device) -> Iterator[Interface]:
        """As the switches see them, with the ports that a DPU hides from its host."""
        addresses = self._plan.addresses_of[server.name]
        management, bonded = Purpose.MANAGEMENT, Purpose.SERVER
        for cable in self._plan.cables_of[server.name]:
            port, purpose = cable.a_port, cable.purpose
            if purpose is not management:
                yield _data_port(port, cable.b_device in self._infiniband, cable.plane, cable.rail)
            elif _is_own_port(server, port):
                yield Interface(port, "ethernets")
                yield from (_vlan(port, subnet, 0) for subnet in self._tagged.get(cable, ()))
            if purpose is bonded and (bond := self._bonds.get(cable)):
                name = next(a.interface for a in addresses if a.subnet == bond.untagged)
                yield Interface(name, "bonds", MTU, tuple(link.a_port for link in bond.links))
                yield from (_vlan(name, subnet, MTU) for subnet in bond.tagged)

    def netplan(self, server: Device) -> Tree:
        return netplan_of(*self.layout(server))

    def layout(self, server: Device) -> tuple[Layout, list[str]]:
        """With the addresses that `netplan_of` puts into it."""
        addresses = {a.interface: a for a in self._plan.addresses_of[server.name]}
        # Kubernetes hands a rail's address to the pod that gets the adapter.
        gives_rails_to_pods = (
            server.role is Role.NODE and self._plan.scheduler_of(server) == "kubernetes"
        )
        legs: list[Leg] = []
        numbers: list[str] = []
        for table, interface in self._with_tables(server):
            address = addresses.get(interface.name)
            if not address or (gives_rails_to_pods and interface.rail):
                legs.append((interface, 0, None))
                continue
            subnet, ip = address.subnet, dotted_quad(address.ip)
            (first, length), gateway = subnet.prefix, subnet.gateway
            numbers += ip, f"{ip}/{length}", f"{dotted_quad(first)}/{length}", dotted_quad(gateway)
            if not interface.rail and is_in_band(subnet):
                legs.append((interface, _MAIN_TABLE, ()))
            else:
                reached = self._reached(server, interface, subnet) if gateway else None
                legs.append((interface, table, reached))
        return Layout(tuple(legs), self._nameservers.get(server.tenant)), numbers

    def _reached(self, server: Device, interface: Interface, subnet: Subnet) -> tuple[str, ...]:
        """What a program that names no source reaches by this interface."""
        if interface.rail:
            return (self._rails[server.compute][interface.rail],)
        if subnet.vrf == VrfName.HOSTS:
            others = self._hosts if server.admin else self._admin_hosts
            return tuple(str(other) for other in others if other != subnet.prefix)
        return (self._pools[subnet.network],) if subnet.network in _POOLED else ()


def netplan_of(layout: Layout, numbers: Iterable[str]) -> Tree:
    """Each address has a table of its own, so that a packet leaves by its source's port."""
    sections: Tree = {"ethernets": {}, "bonds": {}, "vlans": {}}
    routed, left = set[str](), iter(numbers)
    for interface, table, reached in layout.legs:
        if not table:
            sections[interface.kind][interface.name] = _link(interface)
            continue
        ip, address, subnet, via = islice(left, 4)
        own: Tree = {"addresses": [address]}
        if table == _MAIN_TABLE:
            own["routes"] = [{"to": "default", "via": via}]
            own |= {"nameservers": layout.nameservers} if layout.nameservers else {}
        else:
            own["routes"] = routes = [{"to": subnet, "scope": "link", "table": table}]
            if reached is not None:
                routes.append({"to": "default", "via": via, "table": table})
                routes += [{"to": to, "via": via} for to in reached if to not in routed]
                routed.update(reached)
            own["routing-policy"] = [{"from": ip, "table": table, "priority": _RULE_PRIORITY}]
        sections[interface.kind][interface.name] = own, _link(interface)
    return {"network": {"version": 2, **{kind: s for kind, s in sections.items() if s}}}


def _is_own_port(server: Device, port: str) -> bool:
    """Not a controller's. A storage server has one port, for whatever manages it."""
    ports = server.management
    return len(ports) == 1 or ports.get(port) == "host"


@cache
def _data_port(name: str, is_infiniband: bool, plane: int, rail: int) -> Interface:
    mtu = IPOIB_MTU if is_infiniband else MTU
    return Interface(name, "ethernets", mtu, rail=(plane, rail) if rail else None)


def _vlan(parent: str, subnet: Subnet, mtu: int) -> Interface:
    return Interface(f"{parent}.{subnet.vlan}", "vlans", mtu, (parent,), subnet.vlan)


@cache
def _link(interface: Interface) -> Shared:
    settings: Tree = {"mtu": interface.mtu} if interface.mtu else {}
    if interface.kind == "bonds":
        parameters = _LACP if len(interface.members) > 1 else _ONE_PORT
        settings |= {"interfaces": list(interface.members), "parameters": parameters}
    elif interface.kind == "vlans":
        settings |= {"id": interface.vlan, "link": interface.members[0]}
    elif interface.mtu:
        # A port that is dark must not hold up the boot.
        settings["optional"] = True
    if interface.is_infiniband:
        settings["infiniband-mode"] = "datagram"
    return Shared({**settings, "accept-ra": False})
