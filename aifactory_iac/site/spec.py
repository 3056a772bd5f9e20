"""What the planner is asked for: a site with its catalog entries looked up and its defaults set."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from aifactory_iac.catalog import Appliance, Architecture, Parts, RackBudget, SwitchModel
from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.networks import Network
from aifactory_iac.site.compute import ComputeGroup
from aifactory_iac.site.model import Site
from aifactory_iac.site.server_fabrics import Bandwidth, ServerFabric, StorageNetwork, bandwidth_of
from aifactory_iac.site.server_groups import ServerGroup


@dataclass(frozen=True)
class Built:
    """What a lock has, and sizing must not take away."""

    border_pairs: Counter[Network] = field(default_factory=Counter)
    spines: Counter[Network] = field(default_factory=Counter)
    cores: Mapping[Network, frozenset[int]] = field(default_factory=dict)
    """Their numbers. Like the spines, of the shared networks alone."""
    leaves: Counter[tuple[Network, int]] = field(default_factory=Counter)
    """Of the shared networks, by pod. In a retired group's, only those that still serve."""
    aux_leaves: Counter[int] = field(default_factory=Counter)
    """By pod."""
    lodgers: frozenset[tuple[Network, int]] = frozenset()
    """The groups, by number, that have nodes on the first group's pair."""
    takes_lodgers: bool = True
    """False where the first pair has fewer free ports than the formula leaves it."""
    rails_of_first_leaf: Counter[int] = field(default_factory=Counter)
    """By the number of each group that has east-west switches."""
    rail_subnets: Mapping[str, Prefix] = field(default_factory=dict)
    """By id."""
    server_numbers: Mapping[str, int] = field(default_factory=dict)
    """By id, from 1."""
    oob_spines: str = ""
    """`shared` or `dedicated`, if the lock tells."""


class Pod(NamedTuple):
    number: int
    compute: ComputeGroup
    place: int
    """Among its group's, from 0."""
    slots: range
    """Its node positions in the group, at the size that this is laid out for."""


@dataclass(frozen=True)
class SiteSpec:
    """Compute groups, and the networks and servers that they share."""

    site: Site
    slug: str
    """The site's name as the start of a host name."""
    groups: tuple[ComputeGroup, ...]
    """By their numbers, and with the retired ones."""
    north_south: ServerFabric
    storage: StorageNetwork
    oob_switch: SwitchModel
    edge: Appliance
    support: tuple[ServerGroup, ...]
    """With the UFM appliances, if there are any."""
    bandwidth: Bandwidth
    network_rack: RackBudget
    parts: Parts
    reserved: tuple[Prefix, ...]
    """What no subnet may touch."""
    built: Built = field(default_factory=Built)

    @property
    def first(self) -> ComputeGroup:
        return self.groups[0]

    @property
    def design(self) -> Architecture:
        """Whose figures the shared networks have."""
        return self.first.architecture

    @property
    def in_service(self) -> list[ComputeGroup]:
        return [compute for compute in self.groups if not compute.is_retired]

    @property
    def with_rails(self) -> list[ComputeGroup]:
        return [compute for compute in self.groups if compute.planes]

    @property
    def networks(self) -> tuple[Network, ...]:
        return tuple(n for n in Network if self.with_rails or n is not Network.EAST_WEST)

    @cached_property
    def pods(self) -> Mapping[int, Pod]:
        """By number, in the order of their groups."""
        return {pod.number: pod for compute in self.groups for pod in self._pods_of(compute)}

    def _pods_of(self, compute: ComputeGroup) -> Iterator[Pod]:
        size = compute.architecture.nodes_per_pod
        for place, number in enumerate(compute.numbering.pods):
            slots = range(compute.design_slots)[place * size :][:size]
            if slots or number == 1 or (compute.is_retired and self._serves(number)):
                yield Pod(number, compute, place, slots)

    def _serves(self, pod: int) -> bool:
        return any(self.built.leaves[fabric.network, pod] for fabric in self.server_fabrics)

    def bandwidth_for(self, compute: ComputeGroup) -> Bandwidth:
        """The site's, or more where the group's own architecture reserves more."""
        return Bandwidth(*map(max, self.bandwidth, bandwidth_of(self.site, compute.architecture)))

    @property
    def switch(self) -> SwitchModel:
        """The site's Ethernet switch."""
        return self.north_south.switch

    @property
    def server_fabrics(self) -> tuple[ServerFabric, ...]:
        return tuple(filter(None, (self.north_south, self.storage.fabric)))

    def with_groups(self, *changed: ComputeGroup) -> "SiteSpec":
        by_number = {compute.number: compute for compute in (*self.groups, *changed)}
        return replace(self, groups=tuple(by_number.values()))
