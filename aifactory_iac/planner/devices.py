"""Every device of the site at its full size, with its name and when it is due."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from operator import itemgetter

from aifactory_iac.catalog.ports import bond_ports, rail_port
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Network, Port, Purpose
from aifactory_iac.planner.due import ALWAYS, WHEN_NEEDED, Due
from aifactory_iac.planner.lock.server_numbers import server_numbers
from aifactory_iac.planner.names import Namer
from aifactory_iac.planner.patterns import Owner, Placeholders
from aifactory_iac.planner.positions import Position, Positions
from aifactory_iac.planner.shape import Fabric, Run, Series, Shape
from aifactory_iac.planner.sizing import oob
from aifactory_iac.planner.sizing.services import UPLINKS_PER_EDGE_PAIR
from aifactory_iac.site import ComputeGroup, Site
from aifactory_iac.site.server_fabrics import ServerFabric
from aifactory_iac.site.spec import SiteSpec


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
        nodes={own.number: list(_nodes(shape.spec, own, namer)) for own in shape.spec.in_service},
        rack_parts={own.number: list(_rack_parts(own, namer)) for own in shape.spec.in_service},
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


def in_unit(compute: ComputeGroup, slot: int) -> tuple[dict[str, str | int], Owner]:
    """The placeholders for what stands with a node position, and whose that is."""
    unit = slot // compute.architecture.nodes_per_unit + 1
    return {"pod": compute.pod_of(slot), "unit": compute.unit_of(slot)}, Owner(
        compute, {"unit": unit}
    )


def _nodes(spec: SiteSpec, compute: ComputeGroup, namer: Namer) -> Iterator[Position]:
    architecture, server = compute.architecture, compute.server
    ports = _management(server.management)
    for design in spec.server_fabrics:
        for network, adapter in design.nodes[compute.number].adapters.items():
            ports |= _bond(design, network, adapter.ports, adapter.gbps)
    if rails := server.east_west:
        port = Port(Network.EAST_WEST, rails.gbps, compute.rails_on_infiniband)
        for rail, plane in product(range(1, rails.count + 1), range(1, rails.ports + 1)):
            ports[rail_port(rail, plane)] = port._replace(plane=plane, rail=rail)
    for number in (n for n in range(compute.design_slots) if n != compute.ufm_slot):
        place, owner = in_unit(compute, number)
        place |= {"index": number % architecture.nodes_per_unit + 1, "number": number + 1}
        pod, unit, due = compute.pod_of(number), compute.unit_of(number), Due(number, compute)
        named, index = namer.host("node", server, place, owner), number % architecture.nodes_per_pod
        yield Position(
            *named, Role.NODE, server, ports, number, pod, pod, due, index, unit, compute=compute
        )


def _rack_parts(compute: ComputeGroup, namer: Namer) -> Iterator[list[Position]]:
    if not (rack := compute.architecture.integrated_rack):
        return
    kinds = [
        (Role(part.role), appliance, _management(appliance.management))
        for part, appliance in zip(rack.parts, compute.rack_parts, strict=True)
        for _ in part.positions
    ]
    counted: Counter[tuple[int, str]] = Counter()
    for number, node in enumerate(range(0, compute.design_slots, len(rack.nodes))):
        pod, unit, due = compute.pod_of(node), compute.unit_of(node), Due(node, compute)
        (place, owner), parts = in_unit(compute, node), []
        for role, appliance, ports in kinds:
            counted[unit, role] += 1
            own: Placeholders = {**place, "kind": role, "index": counted[unit, role]}
            named = namer.host("rack_part", appliance, own, owner)
            parts.append(
                Position(
                    *named, role, appliance, ports, number, pod, pod, due, 0, unit, compute=compute
                )
            )
        yield parts


def _switches(shape: Shape, fabric: Fabric, namer: Namer) -> Iterator[Position]:
    ports = _management([fabric.leaf_model.management_port])
    for run in fabric.clos.runs():
        role, pod = run.series.role, shape.spec.pods.get(run.pod)
        model = fabric.leaf_model if role is Role.LEAF else fabric.spine_model
        owner = Owner(pod.compute if pod and role is Role.LEAF else None)
        if fabric.compute:
            owner = Owner(fabric.compute, {"pod": pod.place + 1 if pod else 0})
        is_node_leaf = fabric is shape.oob and run.series is Series.LEAF
        for number in run.numbers:
            due = _switch_due(shape, fabric, run, number)
            racked = (
                due.compute
                if is_node_leaf and due.compute and due.compute.has_nvlink_racks
                else None
            )
            yield Position(
                *namer.switch(fabric.id, run, number, owner),
                role=role,
                chassis=model,
                ports=ports,
                number=number,
                pod=run.pod,
                hall=run.pod,
                due=due,
                index=number - run.base,
                unit=racked.unit_of(due.nodes) if racked else 0,
                fabric=fabric.id,
                series=run.series,
                compute=fabric.compute or racked,
                origin=run.origin,
            )


def _switch_due(shape: Shape, fabric: Fabric, run: Run, number: int) -> Due:
    if run.series.role is not Role.LEAF:
        return ALWAYS
    if fabric is shape.oob:
        if run.series is not Series.LEAF:
            return WHEN_NEEDED
        return _oob_leaf_due(shape.spec.pods[run.pod].compute, number - run.origin)
    if not fabric.clos.has_spines:
        return ALWAYS
    if services := fabric.services:
        pairs = services.pairs if run.series is Series.LEAF else services.border
        return pairs[number // 2].due if number // 2 < len(pairs) else WHEN_NEEDED
    compute = fabric.compute
    assert compute is not None
    design = compute.architecture.east_west
    assert design is not None
    block = number // (compute.rails // design.rails_per_leaf)
    return Due(compute.unit_start(block * design.nodes_per_leaf), compute)


def _oob_leaf_due(compute: ComputeGroup, number: int) -> Due:
    if compute.is_retired:
        return ALWAYS
    if rack := compute.architecture.integrated_rack:
        return Due(number // len(rack.oob_leaves) * len(rack.nodes), compute)
    return Due(compute.unit_start(number * compute.architecture.oob.nodes_per_leaf), compute)


def _servers(shape: Shape, namer: Namer) -> Iterator[tuple[tuple[Role, int], Position]]:
    spec, numbers = shape.spec, server_numbers(namer.held, shape)
    legs = [(design, leg) for design in spec.server_fabrics for leg in design.groups]
    for group in (*spec.support, *spec.storage.groups):
        role, appliance = group.role, group.appliance
        ports = _management(appliance.management)
        for design, leg in legs:
            if (leg.role, leg.name) == (role, group.name):
                ports |= _bond(design, leg.network, leg.ports, leg.gbps)
        compute = next((own for own in spec.groups if own.number == group.compute), None)
        if compute and (rails := compute.server.east_west):
            ports |= _numbered("ib", 2, Port(Network.EAST_WEST, rails.gbps, is_infiniband=True))
        for index, due in sorted(shape.servers.dues(group), key=itemgetter(0)):
            proposed, number = group.first + index, numbers[group, index]
            place: Placeholders = {"group": group.name, "index": index + 1, "number": number + 1}
            named, hall = (
                namer.host(role, appliance, place, Owner(compute, {})),
                oob.hall_of(spec, role, proposed),
            )
            yield (
                (role, proposed),
                Position(
                    *named,
                    role,
                    appliance,
                    ports,
                    number,
                    0,
                    hall,
                    due,
                    index,
                    group=group,
                    compute=compute,
                ),
            )


def _edges(shape: Shape, namer: Namer) -> Iterator[Position]:
    spec = shape.spec
    links: Counter[int] = Counter()
    dues: dict[int, list[Due]] = defaultdict(list)
    for bank in shape.services.banks(Purpose.UPLINK):
        for edge in (edge_of(spec, uplink) for uplink in bank.members):
            links[edge] += 2
            dues[edge].append(bank.due)
    for number in range(shape.edges):
        port = Port(Network.NORTH_SOUTH, spec.site.uplink.gbps)
        ports = dict.fromkeys(_router_ports(spec.site, number, links[number]), port)
        ports |= _management(spec.edge.management)
        named = namer.host("edge", None, {"index": number + 1})
        hall, due = oob.hall_of(spec, Role.EDGE, number), Due.earliest(dues[number])
        yield Position(*named, Role.EDGE, spec.edge, ports, number, 0, hall, due, number)


def _router_ports(site: Site, number: int, links: int) -> Iterable[str]:
    """Those that are left over are for growth."""
    peer = site.uplink.peers[number] if site.uplink.peers else None
    for key in ("ports", "addresses") if peer else ():
        if 0 < (named := len(getattr(peer, key))) < links:
            cause = f"the router has {links} links at the site's full size, and this lists {named}"
            remedy = "List one for each link, or set `uplink.links`."
            raise site.error(("uplink", "peers", number, key), cause, remedy)
    return peer.ports[:links] if peer and peer.ports else (f"port{n + 1}" for n in range(links))
