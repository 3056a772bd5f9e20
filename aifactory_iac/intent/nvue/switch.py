"""What the plan says about one switch, gathered for the modules that write its config."""

from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.catalog.ports import FrontPort, front_port
from aifactory_iac.common.trees import Shared
from aifactory_iac.plan import Address, AddressKind, Cable, Device, Network, Plan, Purpose, Router

ENABLED = Shared({"state": "enabled"})
MANAGEMENT_PORT = "eth0"
MANAGEMENT_VRF = "mgmt"


Link = tuple[FrontPort, str, str, Cable]
"""A port's place on the panel, its name, the device and port at the far end, and the cable."""


@dataclass(frozen=True)
class Switch:
    plan: Plan
    device: Device
    model: SwitchModel
    router: Router
    links: list[Link]
    """Its cabled front-panel ports, in order."""
    management: Link
    addresses: dict[str, Address]
    """Its own address on each interface that has one."""
    secondaries: dict[str, Address]
    """Its address in the second subnet of a VLAN that has two."""

    @classmethod
    def of(cls, plan: Plan, name: str) -> "Switch":
        device = plan.device[name]
        if not isinstance(device.chassis, SwitchModel) or device.is_infiniband:
            raise KeyError(f"{name} is not an Ethernet switch")
        links = []
        for cable in plan.cables_of[name]:
            _, _, a, a_port, b, b_port, _, _, _ = cable
            port, peer = (a_port, f"{b} {b_port}") if a == name else (b_port, f"{a} {a_port}")
            links.append((front_port(port) or _OFF_PANEL, port, peer, cable))
        management, *links = sorted(links, key=itemgetter(0))
        gateway = AddressKind.GATEWAY
        own = [a for a in plan.addresses_of[name] if a.kind is not gateway]
        seconds = plan.secondary_subnets
        secondaries = {a.interface: a for a in own if a.subnet in seconds} if seconds else {}
        addresses = {a.interface: a for a in own if a is not secondaries.get(a.interface)}
        router = plan.routers[name]
        return cls(plan, device, device.chassis, router, links, management, addresses, secondaries)

    @property
    def is_lossless(self) -> bool:
        return self.device.network is not Network.OOB

    @cached_property
    def vlan_addresses(self) -> list[Address]:
        own = (address for address in self.addresses.values() if address.is_svi)
        return sorted(own, key=lambda address: address.subnet.vlan)

    @property
    def fabric_ports(self) -> tuple[str, ...]:
        fabric = Purpose.FABRIC
        return tuple([port for _, port, _, cable in self.links if cable.purpose is fabric])


_OFF_PANEL = FrontPort(0, None)
