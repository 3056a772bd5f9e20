"""Every device of the site at its full size, with its position and its name."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from sys import maxsize

from aifactory_iac.catalog import Appliance, Chassis
from aifactory_iac.catalog.ports import bond_ports, rail_port
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Network, Port, Purpose
from aifactory_iac.planner.lock.server_numbers import server_numbers
from aifactory_iac.planner.names import Namer
from aifactory_iac.planner.shape import Fabric, FabricId, Run, Series, Shape
from aifactory_iac.planner.sizing import oob
from aifactory_iac.planner.sizing.services import UPLINKS_PER_EDGE_PAIR, count_servers
from aifactory_iac.site import Site
from aifactory_iac.site.server_fabrics import ServerFabric
from aifactory_iac.site.server_groups import ServerGroup
from aifactory_iac.site.spec import SiteSpec

WHEN_NEEDED = maxsize
"""The `due` of an OOB or border leaf that comes only when something plugs into it."""


@dataclass(frozen=True, slots=True, eq=False)
class Position:
    name: str
    id: str
    role: Role
    chassis: Chassis
    ports: Mapping[str, Port]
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
    group: ServerGroup | None = None

    @property
    def management(self) -> Iterable[str]:
        return self.chassis.management if isinstance(self.chassis, Appliance) else self.ports


@dataclass(frozen=True, slots=True)
class Positions:
    nodes: list[Position]
    rack_parts: list[list[Position]]
    """For each integrated rack."""
    servers: dict[tuple[Role, int], Position]
    """Support and storage servers, by role and by the number that the formula gives."""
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


def edge_of(spec: SiteSpec, uplink: int) -> int:
    """The edge router at the far end of each switch's `uplink`th link."""
    settings = spec.site.uplink
    if settings.peers or settings.routing == "static":
        return uplink % settings.peer_count
    return uplink // UPLINKS_PER_EDGE_PAIR * 2 + uplink % 2


def name_devices(shape: Shape, namer: Namer) -> Positions:
    switches = {
        (fabric.id, switch.series, switch.number): switch
        for fabric in shape.fabrics
        for switch in _switches(shape, fabric, namer)
    }
    return Positions(
        nodes=list(_nodes(shape, namer)),
        rack_parts=list(_rack_parts(shape, namer)),
        servers=dict(_servers(shape, namer)),
        edges=list(_edges(shape, namer)),
        switches=switches,
    )


def _management(ports: Iterable[str]) -> dict[str, Port]:
    return dict.fromkeys(ports, Port(Network.OOB, 1))


def _bond(fabric: ServerFabric, network: Network, count: int, gbps: int) -> dict[str, Port]:
    return dict.fromkeys(
        bond_ports(network, count), Port(network, gbps, fabric.switch.is_infiniband)
    )


def _numbered(prefix: str, count: int, port: Port) -> dict[str, Port]:
    return {f"{prefix}{number}": port for number in range(1, count + 1)}


def _nodes(shape: Shape, namer: Namer) -> Iterator[Position]:
    architecture, server = shape.spec.compute.architecture, shape.spec.compute.server
    ports = _management(server.management)
    for design in shape.spec.server_fabrics:
        for network, adapter in design.node_ports.items():
            ports |= _bond(design, network, adapter.ports, adapter.gbps)
    if rails := server.east_west:
        port = Port(Network.EAST_WEST, rails.gbps, shape.spec.compute.rails_on_infiniband)
        for rail, plane in product(range(1, rails.count + 1), range(1, rails.ports + 1)):
            ports[rail_port(rail, plane)] = port._replace(plane=plane, rail=rail)
    for number in (n for n in range(shape.nodes) if n != shape.spec.compute.ufm_slot):
        unit, slot = divmod(number, architecture.nodes_per_unit)
        pod, index = divmod(number, architecture.nodes_per_pod)
        pod, unit = pod + 1, unit + 1
        named = namer.host("node", server, pod=pod, unit=unit, index=slot + 1, number=number + 1)
        yield Position(*named, Role.NODE, server, ports, number, pod, pod, number, index, unit)


def _rack_parts(shape: Shape, namer: Namer) -> Iterator[list[Position]]:
    architecture = shape.spec.compute.architecture
    if not (rack := architecture.integrated_rack):
        return
    kinds = [
        (part, appliance, _management(appliance.management))
        for part, appliance in zip(rack.parts, shape.spec.compute.rack_parts, strict=True)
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
                    Position(
                        *named, Role(part.role), appliance, ports, number, pod, pod, node, unit=unit
                    )
                )
        yield parts


def _switches(shape: Shape, fabric: Fabric, namer: Namer) -> Iterator[Position]:
    spec = shape.spec
    ports = _management([fabric.leaf_model.management_port])
    in_racks = fabric.id.network is Network.OOB and spec.compute.architecture.integrated_rack
    for run in fabric.clos.runs():
        role = run.series.role
        model = fabric.leaf_model if role is Role.LEAF else fabric.spine_model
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
                unit=due // spec.compute.architecture.nodes_per_unit + 1 if in_unit else 0,
                fabric=fabric.id,
                series=run.series,
            )


def _switch_due(shape: Shape, fabric: Fabric, series: Series, number: int) -> int:
    spec = shape.spec
    architecture = spec.compute.architecture
    if series.role is not Role.LEAF:
        return 0
    if fabric.id.network is Network.OOB:
        if series is not Series.LEAF:
            return WHEN_NEEDED
        if rack := architecture.integrated_rack:
            return number // len(rack.oob_leaves) * len(rack.nodes)
        return spec.compute.unit_start(number * architecture.oob.nodes_per_leaf)
    if not fabric.clos.has_spines:
        return 0
    if services := fabric.services:
        if series is Series.SHARED_LEAF:
            is_planned = services.on_border and number // 2 < len(services.pairs)
            return services.pairs[number // 2][0].due if is_planned else WHEN_NEEDED
        return spec.compute.unit_start(number // 2 * services.design.nodes_per_pair)
    assert architecture.east_west is not None
    block = number // (spec.compute.rails // architecture.east_west.rails_per_leaf)
    return spec.compute.unit_start(block * architecture.east_west.nodes_per_leaf)


def _servers(shape: Shape, namer: Namer) -> Iterator[tuple[tuple[Role, int], Position]]:
    spec, numbers = shape.spec, server_numbers(namer.held, shape)
    legs = [(design, leg) for design in spec.server_fabrics for leg in design.groups]
    for group in (*spec.support, *spec.storage.groups):
        role, appliance = group.role, group.appliance
        ports = _management(appliance.management)
        for design, leg in legs:
            if (leg.role, leg.name) == (role, group.name):
                ports |= _bond(design, leg.network, leg.ports, leg.gbps)
        if role is Role.UFM and spec.compute.server.east_west:
            ports |= _numbered(
                "ib", 2, Port(Network.EAST_WEST, spec.compute.server.east_west.gbps, True)
            )
        for index in range(count_servers(spec, group, shape.nodes)):
            proposed, number = group.first + index, numbers[group, index]
            named = namer.host(
                role, appliance, group=group.name, index=index + 1, number=number + 1
            )
            hall, due = oob.hall_of(role, proposed), _server_due(shape, group, index)
            own = Position(*named, role, appliance, ports, number, 0, hall, due, index, group=group)
            yield (role, proposed), own


def _server_due(shape: Shape, group: ServerGroup, index: int) -> int:
    if group.count:
        return 0
    spec, sizes = shape.spec, range(shape.nodes + 1)
    needs_it = bisect_right(sizes, index, key=lambda n: count_servers(spec, group, n))
    return spec.compute.unit_start(needs_it - 1)


def _edges(shape: Shape, namer: Namer) -> Iterator[Position]:
    spec = shape.spec
    links: Counter[int] = Counter()
    due: dict[int, int] = {}
    for bank in shape.services.banks(Purpose.UPLINK):
        for edge in (edge_of(spec, uplink) for uplink in bank.members):
            links[edge] += 2
            due.setdefault(edge, bank.due)
    for number in range(shape.edges):
        port = Port(Network.NORTH_SOUTH, spec.site.uplink.gbps)
        ports = dict.fromkeys(_router_ports(spec.site, number, links[number]), port)
        ports |= _management(spec.edge.management)
        named, hall = namer.host("edge", None, index=number + 1), oob.hall_of(Role.EDGE, number)
        yield Position(*named, Role.EDGE, spec.edge, ports, number, 0, hall, due[number], number)


def _router_ports(site: Site, number: int, links: int) -> Iterable[str]:
    """Those that are left over are for growth."""
    peer = site.uplink.peers[number] if site.uplink.peers else None
    for key in ("ports", "addresses") if peer else ():
        if 0 < (named := len(getattr(peer, key))) < links:
            cause = f"the router has {links} links at the site's full size, and this lists {named}"
            remedy = "List one for each link, or set `uplink.links`."
            raise site.error(("uplink", "peers", number, key), cause, remedy)
    return peer.ports[:links] if peer and peer.ports else (f"port{n + 1}" for n in range(links))
