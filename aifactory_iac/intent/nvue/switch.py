"""What the plan says about one switch, gathered for the modules that write its config."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.catalog.ports import in_panel_order
from aifactory_iac.common.errors import KeyPath
from aifactory_iac.common.trees import Shared, Tree
from aifactory_iac.intent.nvue.overrides import overrides_for
from aifactory_iac.plan import (
    Address,
    AddressKind,
    Device,
    Network,
    Plan,
    Purpose,
    Router,
    Subnet,
    SubnetKind,
)
from aifactory_iac.plan.plan import cached_per_plan
from aifactory_iac.plan.records import TenantRouting

ENABLED = Shared({"state": "enabled"})
MANAGEMENT_PORT = "eth0"
MANAGEMENT_VRF = "mgmt"


@dataclass(frozen=True, eq=False)
class Ends:
    """A switch's own ends of its cables, by column. Switches that are cabled alike share one."""

    ports: tuple[str, ...]
    networks: tuple[Network, ...]
    purposes: tuple[Purpose, ...]
    speeds: tuple[int, ...]
    planes: tuple[int, ...]

    @cached_property
    def ports_for(self) -> dict[Purpose, tuple[str, ...]]:
        """In the order of the front panel."""
        purpose_of = dict(zip(self.ports, self.purposes, strict=True))
        ports = in_panel_order(self.ports)
        return {own: tuple(port for port in ports if purpose_of[port] is own) for own in Purpose}

    @cached_property
    def counts(self) -> Hashable:
        """How many there are of each kind."""
        kinds = zip(self.networks, self.purposes, self.speeds, self.planes, strict=True)
        return frozenset(Counter(kinds).items())


_shared_ends = lru_cache(maxsize=1024)(Ends)


def ends_of(plan: Plan, name: str) -> Ends:
    if name not in (known := _known_ends(plan)):
        cables = plan.cables_of[name]
        known[name] = _shared_ends(
            tuple([cable.a_port if cable.a_device == name else cable.b_port for cable in cables]),
            tuple([cable.network for cable in cables]),
            tuple([cable.purpose for cable in cables]),
            tuple([cable.gbps for cable in cables]),
            tuple([cable.plane for cable in cables]),
        )
    return known[name]


@cached_per_plan
def _known_ends(plan: Plan) -> dict[str, Ends]:
    return {}


@dataclass(frozen=True)
class Switch:
    plan: Plan
    device: Device
    model: SwitchModel
    router: Router
    overrides: dict[KeyPath, Tree]
    """The site's own NVUE for it, from the most general."""
    ends: Ends
    peers: list[str]
    """The device and the port at the far end of each of `ends`."""
    addresses: dict[str, Address]
    """Its own address on each interface that has one."""
    secondaries: dict[str, list[Address]]
    """Its addresses in the further subnets of a VLAN that has several."""

    @classmethod
    def of(cls, plan: Plan, name: str) -> "Switch":
        device = plan.device[name]
        if not isinstance(device.chassis, SwitchModel) or device.is_infiniband:
            raise KeyError(f"{name} is not an Ethernet switch")
        peers = [
            f"{c.b_device} {c.b_port}" if c.a_device == name else f"{c.a_device} {c.a_port}"
            for c in plan.cables_of[name]
        ]
        gateway = AddressKind.GATEWAY
        own = [a for a in plan.addresses_of[name] if a.kind is not gateway]
        if seconds := plan.secondary_subnets:
            own.sort(key=lambda address: address.subnet in seconds)
        addresses: dict[str, Address] = {}
        secondaries: dict[str, list[Address]] = {}
        for address in own:
            if addresses.setdefault(address.interface, address) is not address:
                secondaries.setdefault(address.interface, []).append(address)
        model, overrides = device.chassis, dict(overrides_for(plan.site, device))
        router, ends = plan.routers[name], ends_of(plan, name)
        return cls(plan, device, model, router, overrides, ends, peers, addresses, secondaries)

    @property
    def is_lossless(self) -> bool:
        return self.device.network is not Network.OOB

    @cached_property
    def vlan_addresses(self) -> list[Address]:
        own = (address for address in self.addresses.values() if address.is_svi)
        return sorted(own, key=lambda address: address.subnet.vlan)

    @cached_property
    def tenants(self) -> dict[str, TenantRouting]:
        """By VRF."""
        return {tenant.vrf: tenant for tenant in self.router.tenants}

    def faces_tenant(self, subnet: Subnet) -> bool:
        return subnet.vrf in self.tenants or subnet.kind is SubnetKind.TENANT_MANAGEMENT
