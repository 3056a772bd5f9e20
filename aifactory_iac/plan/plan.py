"""The Plan, and the indexes that its readers share."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.networks import Network
from aifactory_iac.plan.records import (
    Address,
    Attachment,
    Cable,
    Device,
    Identities,
    InfinibandFabric,
    KubernetesCluster,
    Purpose,
    Rack,
    Router,
    Subnet,
    TierLoad,
)
from aifactory_iac.site import Blueprint, Site
from aifactory_iac.site.arm_sides import ArmSide, arm_sides
from aifactory_iac.site.sections.services import Services

T = TypeVar("T")


class Layout(NamedTuple):
    consolidated: bool
    border_leaves: bool
    oob_spines: bool

    @property
    def oob_carriers(self) -> tuple[Network, ...]:
        """The networks whose switches the management ports are reached through."""
        return (Network.OOB,) if self.oob_spines else (Network.OOB, Network.NORTH_SOUTH)


class Rail(NamedTuple):
    plane: int
    rail: int
    prefix: Prefix
    """Holds all of its addresses, at every size."""


class PoolUse(NamedTuple):
    network: Network
    prefix: Prefix
    shortest: int
    """The prefix length of the smallest pool that would hold the site at `grow_to`."""


class FullSize(NamedTuple):
    """The site at `grow_to`, for what must be chosen today and still be right then."""

    devices: Sequence[Device]
    cables: Sequence[Cable]
    rack_pods: Mapping[str, int]
    """Every rack, with the pod that it stands with."""


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    blueprint: Blueprint
    layout: Layout
    devices: tuple[Device, ...]
    racks: tuple[Rack, ...]
    cables: tuple[Cable, ...]
    subnets: tuple[Subnet, ...]
    addresses: tuple[Address, ...]
    attachments: tuple[Attachment, ...]
    routers: Mapping[str, Router]
    """One for each Ethernet switch."""
    infiniband: tuple[InfinibandFabric, ...]
    identities: Identities
    tiers: tuple[TierLoad, ...]
    pools: tuple[PoolUse, ...]
    rails: tuple[Rail, ...]
    services: Services
    """The site's, with the admin servers where it names none."""
    bought_for_growth: Mapping[tuple[Network, str], int]
    """The switches, by network and role, that are here today only because of `grow_to`."""
    full_size: FullSize
    warnings: tuple[str, ...]
    kubernetes: KubernetesCluster | None = None
    absent: Mapping[str, Sequence[Cable]] = field(default_factory=dict)
    """The nodes whose positions are empty, each with the cables that it would have."""
    moved_from: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """By switch and spare port, the port that its link was planned on."""
    secondary_subnets: Mapping[Subnet, Subnet] = field(default_factory=dict)
    """Each that shares another's VLAN, with that other."""

    def __repr__(self) -> str:
        return f"<Plan {self.site.name}: {len(self.devices)} devices, {len(self.cables)} cables>"

    @property
    def site(self) -> Site:
        return self.blueprint.site

    @cached_property
    def device(self) -> Mapping[str, Device]:
        return {device.name: device for device in self.devices}

    @cached_property
    def switches(self) -> tuple[Device, ...]:
        return tuple(device for device in self.devices if device.is_switch)

    @cached_property
    def ethernet_switches(self) -> tuple[Device, ...]:
        return tuple(switch for switch in self.switches if not switch.is_infiniband)

    @cached_property
    def arm_sides(self) -> tuple[ArmSide, ...]:
        """Those of each node."""
        return arm_sides(self.blueprint)

    @cached_property
    def cables_of(self) -> Mapping[str, list[Cable]]:
        index = defaultdict(list)
        for cable in self.cables:
            index[cable.a_device].append(cable)
            index[cable.b_device].append(cable)
        return index

    @cached_property
    def addresses_of(self) -> Mapping[str, list[Address]]:
        index = defaultdict(list)
        for address in self.addresses:
            index[address.device].append(address)
        return index

    @cached_property
    def attachments_of(self) -> Mapping[str, list[Attachment]]:
        """By switch."""
        index = defaultdict(list)
        for attachment in self.attachments:
            for switch in {switch for switch, _ in attachment.ends()}:
                index[switch].append(attachment)
        return index

    @cached_property
    def managed_through(self) -> Mapping[str, str]:
        """For each device, the OOB leaf that its first management port is on."""
        management = Purpose.MANAGEMENT
        return {c.a_device: c.b_device for c in reversed(self.cables) if c.purpose is management}

    def nodes_of(self, scheduler: str) -> list[Device]:
        built = range(1, self.blueprint.units + 1)
        units = {unit for unit in built if self.site.scheduler_of(unit) == scheduler}
        return [d for d in self.devices if d.role == "node" and d.unit in units]

    def oob_address(self, device: str, port: str) -> Address:
        return next(address for address in self.addresses_of[device] if address.interface == port)


def cached_per_plan(view: Callable[[Plan], T]) -> Callable[[Plan], T]:
    """The answer goes with the plan, so it must not refer to the plan itself."""
    answers: WeakKeyDictionary[Plan, T] = WeakKeyDictionary()

    @wraps(view)
    def remembered(plan: Plan) -> T:
        if plan not in answers:
            answers[plan] = view(plan)
        return answers[plan]

    return remembered
