"""Each device's position in the site at its full size, before it has a rack or an address."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain

from aifactory_iac.catalog import Appliance, Chassis
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Port
from aifactory_iac.planner.due import Due
from aifactory_iac.planner.shape import Fabric, FabricId, Run, Series, Shape
from aifactory_iac.site import ComputeGroup
from aifactory_iac.site.server_groups import ServerGroup


# Not frozen, since that would take four times as long to make.
@dataclass(slots=True, eq=False)
class Position:
    name: str
    id: str
    role: Role
    chassis: Chassis
    ports: Mapping[str, Port]
    number: int
    """Among its like, from 0: in its group for a node or a rack's part, and else in its fabric."""
    pod: int
    hall: int
    """The pod whose racks and OOB leaves it uses."""
    due: Due
    index: int = 0
    """Among its like in the pod, from 0."""
    unit: int = 0
    fabric: FabricId | None = None
    series: Series = Series.LEAF
    group: ServerGroup | None = None
    compute: ComputeGroup | None = None
    """Of what stands in a unit, of an east-west switch, and of UFM."""
    origin: int = 0
    """For a switch, as in its `Run`."""

    @property
    def management(self) -> Iterable[str]:
        return self.chassis.management if isinstance(self.chassis, Appliance) else self.ports


@dataclass(frozen=True, slots=True)
class Positions:
    nodes: dict[int, list[Position]]
    rack_parts: dict[int, list[list[Position]]]
    """For each integrated rack. Both are by the number of their compute group."""
    servers: dict[tuple[Role, int], Position]
    """Support and storage servers, by role and by the number that the formula gives."""
    edges: list[Position]
    switches: dict[tuple[FabricId, Series, int], Position] = field(repr=False)

    def __iter__(self) -> Iterator[Position]:
        yield from chain(*self.nodes.values())
        yield from chain(*chain(*self.rack_parts.values()))
        yield from self.switches.values()
        yield from self.servers.values()
        yield from self.edges

    def of(self, fabric: Fabric, runs: Iterable[Run]) -> list[Position]:
        return [self.switches[fabric.id, run.series, n] for run in runs for n in run.numbers]

    def pair(self, fabric: Fabric, series: Series, number: int) -> tuple[Position, Position]:
        first, second = (self.switches[fabric.id, series, 2 * number + side] for side in (0, 1))
        return first, second


def node_leaves(shape: Shape, positions: Positions, compute: ComputeGroup) -> list[Position]:
    """The OOB leaves of a group's nodes, in their order."""
    runs = (run for run in shape.oob.clos.leaf_runs() if run.series is Series.LEAF)
    return positions.of(shape.oob, (r for r in runs if shape.spec.pods[r.pod].compute is compute))
