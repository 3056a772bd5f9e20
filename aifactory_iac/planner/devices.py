"""Every device of the site at its full size, with its position and its name."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from sys import maxsize

from aifactory_iac.catalog import Appliance, Chassis
from aifactory_iac.plan import Network, Purpose
from aifactory_iac.planner.names import Namer
from aifactory_iac.planner.shape import Fabric, FabricId, Run, Series, Shape
from aifactory_iac.planner.sizing import oob
from aifactory_iac.planner.sizing.services import UPLINKS_PER_EDGE_PAIR, count_servers
from aifactory_iac.site import Blueprint, Group

WHEN_NEEDED = maxsize
"""The `due` of an OOB leaf that comes only when something plugs into it."""


@dataclass(frozen=True, slots=True, eq=False)
class Position:
    name: str
    id: str
    role: str
    chassis: Chassis
    ports: Mapping[str, int]
    number: int
    """Site-wide among its like, from 0."""
    pod: int
    hall: int
    """The pod whose racks and OOB leaves it uses."""
    due: int
    """How many nodes the site can have without it."""
    index: int = 0
    """Among its like in the pod, from 0."""
    unit: int = 0
    fabric: FabricId | None = None
    series: Series = Series.LEAF
    group: Group | None = None

    @property
    def management(self) -> Iterable[str]:
        return self.chassis.management if isinstance(self.chassis, Appliance) else self.ports


@dataclass(frozen=True, slots=True)
class Positions:
    nodes: list[Position]
    rack_parts: list[list[Position]]
    """For each integrated rack."""
    servers: dict[tuple[str, int], Position]
    """Support and storage servers, by role and number."""
    edges: list[Position]
    switches: dict[tuple[FabricId, Series, int], Position] = field(repr=False)

    def __iter__(self) -> Iterator[Position]:
        yield from self.nodes
        yield from (part for rack in self.rack_parts for part in rack)
        yield from self.switches.values()
        yield from self.servers.values()
        yield from self.edges

    def of(self, fabric: Fabric, runs: Iterable[Run]) -> list[Position]:
        return [self.switches[fabric.id, run.series, n] for run in runs for n in run.numbers]

    def pair(self, fabric: Fabric, series: Series, number: int) -> tuple[Position, Position]:
        first, second = (self.switches[fabric.id, series, 2 * number + side] for side in (0, 1))
        return first, second


def rail_port(rail: int, plane: int) -> str:
    return f"ew{rail}p{plane}"


def numbered_ports(prefix: str, count: int, gbps: int) -> dict[str, int]:
    return {f"{prefix}{number}": gbps for number in range(1, count + 1)}


def bond_ports(network: str, count: int, gbps: int) -> dict[str, int]:
    return numbered_ports("st" if network == Network.STORAGE else "ns", count, gbps)


def edge_of(blueprint: Blueprint, uplink: int) -> int:
    """The edge router at the far end of each switch's `uplink`th link."""
    settings = blueprint.site.uplink
    if settings.peers or settings.routing == "static":
        return uplink % settings.peer_count
    return uplink // UPLINKS_PER_EDGE_PAIR * 2 + uplink % 2


def name_devices(shape: Shape) -> Positions:
    namer = Namer(shape.blueprint)
    switches = {
        (fabric.id, switch.series, switch.number): switch
        for fabric in shape.fabrics
        for switch in _switches(shape, fabric, namer)
    }
    return Positions(
        nodes=list(_nodes(shape, namer)),
        rack_parts=list(_rack_parts(shape, namer)),
        servers={(server.role, server.number): server for server in _servers(shape, namer)},
        edges=list(_edges(shape, namer)),
        switches=switches,
    )


def _management(appliance: Appliance) -> dict[str, int]:
    return dict.fromkeys(appliance.management, 1)


def _nodes(shape: Shape, namer: Namer) -> Iterator[Position]:
    architecture, server = shape.blueprint.architecture, shape.blueprint.server
    ports = _management(server)
    for design in shape.blueprint.server_fabrics:
        for network, adapter in design.node_ports.items():
            ports |= bond_ports(network, adapter.ports, adapter.gbps)
    if rails := server.east_west:
        for rail in range(1, rails.count + 1):
            ports |= {rail_port(rail, plane + 1): rails.gbps for plane in range(rails.ports)}
    for number in (n for n in range(shape.nodes) if n != shape.blueprint.ufm_slot):
        unit, slot = divmod(number, architecture.nodes_per_unit)
        pod, index = divmod(number, architecture.nodes_per_pod)
        pod, unit = pod + 1, unit + 1
        named = namer.host("node", server, pod=pod, unit=unit, index=slot + 1, number=number + 1)
        yield Position(*named, "node", server, ports, number, pod, pod, number, index, unit)


def _rack_parts(shape: Shape, namer: Namer) -> Iterator[list[Position]]:
    architecture = shape.blueprint.architecture
    if not (rack := architecture.integrated_rack):
        return
    kinds = [
        (part, appliance, _management(appliance))
        for part, appliance in zip(rack.parts, shape.blueprint.rack_parts, strict=True)
    ]
    in_unit: Counter[tuple[int, str]] = Counter()
    for number, node in enumerate(range(0, shape.nodes, len(rack.nodes))):
        pod, unit = node // architecture.nodes_per_pod + 1, node // architecture.nodes_per_unit + 1
        parts = []
        for part, appliance, ports in kinds:
            for _ in part.positions:
                in_unit[unit, part.role] += 1
                index = in_unit[unit, part.role]
                named = namer.host(
                    "rack_part", appliance, kind=part.role, pod=pod, unit=unit, index=index
                )
                parts.append(
                    Position(*named, part.role, appliance, ports, number, pod, pod, node, unit=unit)
                )
        yield parts


def _switches(shape: Shape, fabric: Fabric, namer: Namer) -> Iterator[Position]:
    blueprint = shape.blueprint
    ports = {fabric.leaf_model.management_port: 1}
    in_racks = fabric.id.network is Network.OOB and blueprint.architecture.integrated_rack
    for run in fabric.clos.runs():
        role = run.series.role
        model = fabric.leaf_model if role == "leaf" else fabric.spine_model
        for number in run.numbers:
            due, index = _switch_due(shape, fabric, run.series, number), number - run.base
            in_unit = in_racks and run.series is Series.LEAF
            yield Position(
                *namer.switch(fabric.id, run.series, run.pod, index, number),
                role=role,
                chassis=model,
                ports=ports,
                number=number,
                pod=run.pod,
                hall=run.pod,
                due=due,
                index=index,
                unit=due // blueprint.architecture.nodes_per_unit + 1 if in_unit else 0,
                fabric=fabric.id,
                series=run.series,
            )


def _switch_due(shape: Shape, fabric: Fabric, series: Series, number: int) -> int:
    blueprint = shape.blueprint
    architecture = blueprint.architecture
    if series.role != "leaf":
        return 0
    if fabric.id.network is Network.OOB:
        if series is not Series.LEAF:
            return WHEN_NEEDED
        if rack := architecture.integrated_rack:
            return number // len(rack.oob_leaves) * len(rack.nodes)
        return blueprint.unit_start(number * architecture.oob.nodes_per_leaf)
    if not fabric.clos.has_spines:
        return 0
    if services := fabric.services:
        if series is Series.SHARED_LEAF:
            return services.pairs[number // 2][0].due
        return blueprint.unit_start(number // 2 * services.design.nodes_per_pair)
    assert architecture.east_west is not None
    block = number // (blueprint.rails // architecture.east_west.rails_per_leaf)
    return blueprint.unit_start(block * architecture.east_west.nodes_per_leaf)


def _servers(shape: Shape, namer: Namer) -> Iterator[Position]:
    blueprint = shape.blueprint
    legs = [leg for design in blueprint.server_fabrics for leg in design.groups]
    for group in (*blueprint.support, *blueprint.storage):
        role, appliance = group.role, group.appliance
        ports = _management(appliance)
        for leg in (leg for leg in legs if (leg.role, leg.name) == (role, group.name)):
            ports |= bond_ports(leg.network, leg.ports, leg.gbps)
        if role == "ufm" and blueprint.server.east_west:
            ports |= numbered_ports("ib", 2, blueprint.server.east_west.gbps)
        for index in range(count_servers(blueprint, group, shape.nodes)):
            number = group.first + index
            named = namer.host(
                role, appliance, group=group.name, index=index + 1, number=number + 1
            )
            hall, due = oob.hall_of(role, number), _server_due(shape, group, index)
            yield Position(*named, role, appliance, ports, number, 0, hall, due, index, group=group)


def _server_due(shape: Shape, group: Group, index: int) -> int:
    if group.count:
        return 0
    blueprint, sizes = shape.blueprint, range(shape.nodes + 1)
    needs_it = bisect_right(sizes, index, key=lambda n: count_servers(blueprint, group, n))
    return blueprint.unit_start(needs_it - 1)


def _edges(shape: Shape, namer: Namer) -> Iterator[Position]:
    blueprint = shape.blueprint
    links: Counter[int] = Counter()
    due: dict[int, int] = {}
    for bank in shape.services.banks(Purpose.UPLINK):
        for edge in (edge_of(blueprint, uplink) for uplink in bank.members):
            links[edge] += 2
            due.setdefault(edge, bank.due)
    for number in range(shape.edges):
        ports = numbered_ports("port", links[number], blueprint.site.uplink.gbps)
        ports |= _management(blueprint.edge)
        named, hall = namer.host("edge", None, index=number + 1), oob.hall_of("edge", number)
        yield Position(*named, "edge", blueprint.edge, ports, number, 0, hall, due[number], number)
