"""What the plan says about one switch, gathered for the modules that write its config."""

from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.intent.tree import Shared
from aifactory_iac.plan import Address, AddressKind, Cable, Device, Network, Plan, Purpose, Router
from aifactory_iac.plan.ports import FrontPort, front_port

ENABLED = Shared({"state": "enabled"})
MANAGEMENT_PORT = "eth0"
MANAGEMENT_VRF = "mgmt"


class Link(NamedTuple):
    place: FrontPort
    port: str
    peer: str
    peer_port: str
    cable: Cable


@dataclass(frozen=True, slots=True)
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

    @classmethod
    def of(cls, plan: Plan, name: str) -> "Switch":
        device = plan.device[name]
        if not isinstance(device.chassis, SwitchModel) or device.is_infiniband:
            raise KeyError(f"{name} is not an Ethernet switch")
        links = []
        for cable in plan.cables_of[name]:
            _, _, a_device, a_port, b_device, b_port, _, _, _ = cable
            if a_device != name:
                a_port, b_device, b_port = b_port, a_device, a_port
            links.append(Link(front_port(a_port) or _OFF_PANEL, a_port, b_device, b_port, cable))
        management, *links = sorted(links, key=itemgetter(0))
        gateway = AddressKind.GATEWAY
        addresses = {a.interface: a for a in plan.addresses_of[name] if a.kind is not gateway}
        return cls(plan, device, device.chassis, plan.routers[name], links, management, addresses)

    @property
    def is_lossless(self) -> bool:
        return self.device.network != Network.OOB

    @property
    def vlan_addresses(self) -> list[Address]:
        own = (a for name, a in self.addresses.items() if name.startswith("vlan"))
        return sorted(own, key=lambda address: address.subnet.vlan)

    @property
    def fabric_links(self) -> list[Link]:
        fabric = Purpose.FABRIC
        return [link for link in self.links if link.cable.purpose is fabric]


_OFF_PANEL = FrontPort(0, None)
