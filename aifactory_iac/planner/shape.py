"""A site as counts. A shape holds runs of like things, so a huge one is cheap to try."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.common.errors import KeyPath
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Layout, Network, Purpose
from aifactory_iac.planner.due import ALWAYS, Due
from aifactory_iac.planner.servers import Servers
from aifactory_iac.site import ComputeGroup
from aifactory_iac.site.server_fabrics import ServerFabric
from aifactory_iac.site.server_groups import ServerGroup
from aifactory_iac.site.spec import SiteSpec


class DoesNotFitError(Exception):
    """The site cannot be built at the size tried. `key` is the setting in the way."""

    def __init__(
        self, cause: str, remedy: str = "", key: KeyPath = (), compute: ComputeGroup | None = None
    ) -> None:
        """`compute` is the group that is too large, if it is one alone."""
        super().__init__(cause)
        self.cause, self.remedy, self.key, self.compute = cause, remedy, key, compute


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
        return _ROLES.get(self, Role.LEAF)


_ROLES = {Series.SPINE: Role.SPINE, Series.SHARED_SPINE: Role.SPINE, Series.CORE: Role.CORE}


class FabricId(NamedTuple):
    network: Network
    plane: int = 0
    compute: int = 0
    """For east-west, the number of the compute group."""


class Run(NamedTuple):
    """Switches of one series in one pod."""

    series: Series
    pod: int
    numbers: range
    """Site-wide within the series, from 0."""
    base: int = 0
    """The number of the pod's first."""
    origin: int = 0
    """The number from which its compute group counts its own, which no other group shifts."""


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
    members: Sequence[int] = ()
    """The numbers of a group's servers, or of each switch's uplinks."""
    group: ServerGroup | None = None
    due: Due = ALWAYS


class NodeBank(NamedTuple):
    """The ports of a pair for one bond of some nodes."""

    compute: ComputeGroup
    network: Network
    slots: range
    bank: Bank


class Pair(NamedTuple):
    """Two leaves that share their servers' bonds."""

    pod: int
    due: Due
    nodes: tuple[NodeBank, ...] = ()
    services: tuple[Bank, ...] = ()
    rails: tuple[Bank, ...] = ()
    """On a consolidated pair."""

    @property
    def banks(self) -> tuple[Bank, ...]:
        return (*self.rails, *(own.bank for own in self.nodes), *self.services)


@dataclass(frozen=True, slots=True)
class ServicePorts:
    """Which pair takes which nodes, and the support servers, the storage and the uplinks."""

    design: ServerFabric
    fabric_bank: Bank
    pairs: tuple[Pair, ...]
    """Those of the pods, in the order of their numbers."""
    border: tuple[Pair, ...]
    """If there are any, they have all the services."""
    oob_ports: int
    room: int = 0
    """If it is consolidated, the nodes whose rails the pair keeps ports for."""

    @property
    def consolidated(self) -> bool:
        return bool(self.room)

    def banks(self, purpose: Purpose) -> Iterator[Bank]:
        pairs = self.border or self.pairs
        return (bank for pair in pairs for bank in pair.services if bank.purpose is purpose)


@dataclass(frozen=True, slots=True)
class Fabric:
    id: FabricId
    leaf_model: SwitchModel
    spine_model: SwitchModel
    gbps: int
    clos: Clos
    services: ServicePorts | None = None
    """For a fabric of switch pairs."""
    compute: ComputeGroup | None = None
    earlier: Mapping[Series, int] = field(default_factory=dict)
    """For east-west: whose it is, and how many places the earlier groups take in each series."""

    @property
    def twin(self) -> FabricId:
        """The numbering knows two east-west planes. All others take places among theirs."""
        return FabricId(self.id.network, self.id.plane and 2 - self.id.plane % 2)

    def place(self, series: Series, number: int) -> int:
        """Among the switches of all fabrics with its twin."""
        if not self.compute:
            return number
        turns = ceil_div(self.compute.planes, 2)
        return self.earlier.get(series, 0) + number * turns + (self.id.plane - 1) // 2


@dataclass(frozen=True, slots=True)
class Shape:
    spec: SiteSpec
    east_west: tuple[Fabric, ...]
    """One for each plane of each compute group that is not consolidated."""
    north_south: Fabric
    storage: Fabric | None
    oob: Fabric
    services: ServicePorts
    """North-south's."""
    edges: int
    servers: Servers

    @property
    def fabrics(self) -> tuple[Fabric, ...]:
        return (*self.east_west, *self.pair_fabrics, self.oob)

    @property
    def pair_fabrics(self) -> tuple[Fabric, ...]:
        return (self.north_south, self.storage) if self.storage else (self.north_south,)

    def nodes_on_kept_pair(self, fabric: Fabric) -> int:
        """Where a pair has grown into a Clos whose leaves take fewer rails, the nodes it holds."""
        compute = fabric.compute
        design = compute and compute.architecture.east_west
        if not (compute and design and design.pair_up_to_units and fabric.clos.has_spines):
            return 0
        nodes = design.pair_up_to_units * compute.architecture.nodes_per_unit
        fits = 2 * ceil_div(design.nodes_per_leaf, nodes) <= compute.rails // design.rails_per_leaf
        rails = self.spec.built.rails_of_first_leaf[compute.number]
        return nodes * (fits and rails > design.rails_per_leaf)

    @property
    def layout(self) -> Layout:
        kept = (f.compute for f in self.east_west if self.nodes_on_kept_pair(f))
        return Layout(
            consolidated=self.spec.first.name * self.services.consolidated,
            border_leaves=bool(self.services.border),
            oob_spines=self.oob.clos.has_spines,
            kept_pairs=frozenset(compute.name for compute in kept if compute),
        )
