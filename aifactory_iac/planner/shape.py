"""A site as counts. A shape holds runs of like things, so a huge one is cheap to try."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.common.errors import KeyPath
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Layout, Network, Purpose
from aifactory_iac.site.server_fabrics import ServerFabric
from aifactory_iac.site.server_groups import ServerGroup
from aifactory_iac.site.spec import SiteSpec


class DoesNotFitError(Exception):
    """The site cannot be built at the size tried. `key` is the setting in the way."""

    def __init__(self, cause: str, remedy: str = "", key: KeyPath = ()) -> None:
        super().__init__(cause)
        self.cause, self.remedy, self.key = cause, remedy, key


def ceil_div(amount: int, size: int) -> int:
    return -(-amount // size)


class Series(IntEnum):
    """Switches that are numbered together. The values are part of the addressing scheme."""

    LEAF = 0
    SPINE = 1
    CORE = 2
    AUX = 3
    """A pod's OOB leaves for what is not a node."""
    SHARED_LEAF = 4
    """Leaves of pod 0: border leaves, and OOB leaves for shared equipment."""
    SHARED_SPINE = 5
    """The spines of those, in three tiers."""

    @property
    def role(self) -> Role:
        if self is Series.CORE:
            return Role.CORE
        return Role.SPINE if self in (Series.SPINE, Series.SHARED_SPINE) else Role.LEAF


class FabricId(NamedTuple):
    network: Network
    plane: int = 0


class Run(NamedTuple):
    """Switches of one series in one pod."""

    series: Series
    pod: int
    numbers: range
    """Site-wide within the series, from 0."""
    base: int = 0
    """The number of the pod's first."""


class LeafGroup(NamedTuple):
    leaves: tuple[Run, ...]
    spines: Run | None = None


@dataclass(frozen=True, slots=True)
class Clos:
    groups: tuple[LeafGroup, ...]
    uplinks: int
    """Of a leaf: to the spines, or in a pair to its partner."""
    group_spines: int
    """Of a full group; spine numbers step by this from group to group."""
    spine_uplinks: int = 0
    cores: tuple[Run, ...] = ()
    """Core group j, for spine j of every group."""

    @property
    def has_spines(self) -> bool:
        return self.groups[0].spines is not None

    def leaf_runs(self) -> Iterator[Run]:
        return (run for group in self.groups for run in group.leaves)

    def runs(self) -> Iterator[Run]:
        yield from self.leaf_runs()
        yield from (group.spines for group in self.groups if group.spines)
        yield from self.cores


class Bank(NamedTuple):
    """Ports set aside for one purpose, the same on both switches of a pair."""

    purpose: Purpose
    gbps: int
    ports: int
    members: range = range(0)
    """The numbers of a group's servers, or of each switch's uplinks."""
    group: ServerGroup | None = None
    due: int = 0
    """How many nodes the site can have without it."""


@dataclass(frozen=True, slots=True)
class ServicePorts:
    """Which pair takes the support servers, the storage and the uplinks."""

    design: ServerFabric
    consolidated: bool
    on_border: bool
    room: int
    """The nodes that a compute pair keeps ports for."""
    fabric_bank: Bank
    node_banks: tuple[Bank, ...]
    """What every compute pair has beside its services."""
    pairs: tuple[tuple[Bank, ...], ...]
    """The services of each border pair, or else of each compute pair."""
    oob_ports: int

    def banks(self, purpose: Purpose) -> Iterator[Bank]:
        return (bank for pair in self.pairs for bank in pair if bank.purpose is purpose)


@dataclass(frozen=True, slots=True)
class Fabric:
    id: FabricId
    leaf_model: SwitchModel
    spine_model: SwitchModel
    gbps: int
    clos: Clos
    services: ServicePorts | None = None
    """For a fabric of switch pairs."""


@dataclass(frozen=True, slots=True)
class Shape:
    spec: SiteSpec
    units: int
    east_west: tuple[Fabric, ...]
    """One a plane; none when consolidated."""
    north_south: Fabric
    storage: Fabric | None
    oob: Fabric
    services: ServicePorts
    """North-south's."""
    edges: int

    @property
    def nodes(self) -> int:
        """Positions, with one that UFM may take."""
        return self.units * self.spec.compute.architecture.nodes_per_unit

    @property
    def pods(self) -> int:
        return ceil_div(self.units, self.spec.compute.architecture.units_per_pod)

    @property
    def fabrics(self) -> tuple[Fabric, ...]:
        return (*self.east_west, *self.pair_fabrics, self.oob)

    @property
    def pair_fabrics(self) -> tuple[Fabric, ...]:
        return (self.north_south, self.storage) if self.storage else (self.north_south,)

    @property
    def nodes_on_kept_pair(self) -> int:
        """Where a pair has grown into a Clos whose leaves take fewer rails, the nodes it holds."""
        compute = self.spec.compute
        design = compute.architecture.east_west
        if not (
            design
            and design.pair_up_to_units
            and self.east_west
            and self.east_west[0].clos.has_spines
        ):
            return 0
        nodes = design.pair_up_to_units * compute.architecture.nodes_per_unit
        fits = 2 * ceil_div(design.nodes_per_leaf, nodes) <= compute.rails // design.rails_per_leaf
        return nodes * (fits and self.spec.built.rails_of_first_leaf > design.rails_per_leaf)

    @property
    def layout(self) -> Layout:
        services, oob_spines = self.services, self.oob.clos.has_spines
        return Layout(
            services.consolidated, services.on_border, oob_spines, bool(self.nodes_on_kept_pair)
        )
