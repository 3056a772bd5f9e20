"""The management port of everything, the uplinks of the OOB leaves, and tracking links.

A switch takes its bonds down when all its multihoming uplinks are down, and the links to its
partner must be among those. So it needs one more, on a routed port to something else. A pair that
has neither OOB leaves below it nor routed customer uplinks gets a cable to an OOB leaf for that.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from aifactory_iac.plan import Cable, Network, Purpose
from aifactory_iac.planner.positions import Position, Positions, node_leaves
from aifactory_iac.planner.shape import Bank, Fabric, Series, Shape
from aifactory_iac.planner.sizing import oob
from aifactory_iac.planner.wiring.clos import fabric_cables, leaf_uplinks, mesh
from aifactory_iac.planner.wiring.pairs import next_free_ports, oob_ports
from aifactory_iac.planner.wiring.records import Faceplate, ManagementLink, NoFreeCageError, Wiring

Patch = tuple[Position, str, Position, int]
"""A device's port, and the leaf and port number that it goes to."""


def wire_oob(wiring: Wiring, shape: Shape, positions: Positions) -> None:
    fabric, network, purpose = shape.oob, Network.OOB, Purpose.MANAGEMENT
    leaves = positions.of(fabric, fabric.clos.leaf_runs())
    ports = Faceplate(fabric.leaf_model).take(fabric.leaf_model.radix(1), 1)
    for patches in (_node_patches(shape, positions), _equipment_patches(shape, positions, leaves)):
        for device, port, leaf, number in patches:
            cable = Cable(network, purpose, device.name, port, leaf.name, ports[number], 1)
            wiring.cables.append(cable)
            wiring.management.append(ManagementLink(device, cable))

    if fabric.clos.has_spines:
        wiring.cables.extend(fabric_cables(fabric, positions))
    else:
        series = Series.SPINE if shape.north_south.clos.has_spines else Series.LEAF
        above = positions.pair(shape.north_south, series, 0)
        down = oob_ports(shape, len(leaves))
        wiring.cables.extend(mesh(fabric, leaves, leaf_uplinks(fabric), above, down))


def _node_patches(shape: Shape, positions: Positions) -> Iterator[Patch]:
    for compute in shape.spec.in_service:
        rack, own = compute.architecture.integrated_rack, node_leaves(shape, positions, compute)
        nodes = len(rack.nodes) if rack else compute.architecture.oob.nodes_per_leaf
        leaves = len(rack.oob_leaves) if rack else 1
        blocks = groupby(positions.nodes[compute.number], key=lambda node: node.number // nodes)
        for block, members in blocks:
            devices = [*members, *(positions.rack_parts[compute.number][block] if rack else ())]
            ports = ((device, port) for device in devices for port in device.management)
            for number, (device, port) in enumerate(ports):
                yield device, port, own[block * leaves + number % leaves], number // leaves


def _equipment_patches(
    shape: Shape, positions: Positions, leaves: list[Position]
) -> Iterator[Patch]:
    spec = shape.spec
    with_room = defaultdict(list)
    for leaf in leaves:
        if oob.spare_ports(spec, leaf.series, leaf.pod):
            with_room[leaf.hall].append(leaf)
    chained = {leaf for hall in with_room.values() for leaf in hall}
    equipment: dict[int, list[tuple[Position, str, int]]] = defaultdict(list)
    for device in (*positions.servers.values(), *positions.switches.values(), *positions.edges):
        if device not in chained:
            equipment[device.hall] += [
                (device, port, n) for n, port in enumerate(device.management)
            ]

    for hall, hall_leaves in with_room.items():
        yield from _chain(shape, hall_leaves)
        # What is due first takes the first ports, so a part-built site needs only the first leaves.
        waiting = sorted(equipment[hall], key=lambda port: (port[0].due.nodes, port[2]))
        free = _spare_ports(shape, hall_leaves)
        assert len(waiting) <= len(free), "sizing has counted the ports"
        for (device, port, _), (leaf, number) in zip(waiting, free, strict=False):
            yield device, port, leaf, number


def _chain(shape: Shape, leaves: list[Position]) -> Iterator[Patch]:
    """The first two leaves manage each other; every other hangs on an earlier one, as a tree."""
    port, last = shape.oob.leaf_model.management_port, shape.oob.leaf_model.radix(1) - 1
    for place, leaf in enumerate(leaves):
        if place < 2:
            yield leaf, port, leaves[1 - place], last
        else:
            yield leaf, port, leaves[place // 2 - 1], last - 1 - place % 2


def _spare_ports(shape: Shape, leaves: list[Position]) -> list[tuple[Position, int]]:
    """The first two leaves are filled in turn, which parts the admin servers and switch pairs."""
    spec = shape.spec
    ports = [
        (max(place, 1), spare, leaf, oob.node_ports(spec, leaf.series, leaf.pod) + spare)
        for place, leaf in enumerate(leaves)
        for spare in range(oob.spare_ports(spec, leaf.series, leaf.pod))
    ]
    return [(leaf, number) for *_, leaf, number in sorted(ports, key=lambda port: port[:2])]


def tracked_links(shape: Shape, fabric: Fabric) -> tuple[Purpose, ...]:
    """The links that are multihoming uplinks on those of a fabric's switches that have bonds."""
    if fabric.leaf_model.is_infiniband:
        return ()
    is_north_south = fabric is shape.north_south
    if fabric.clos.has_spines or (is_north_south and not shape.layout.oob_spines):
        return (Purpose.FABRIC,)
    if is_north_south and shape.spec.site.uplink.routing == "bgp":
        return Purpose.FABRIC, Purpose.UPLINK
    return Purpose.FABRIC, Purpose.TRACKING


def wire_tracking_links(wiring: Wiring, shape: Shape, positions: Positions) -> None:
    gbps = shape.oob.gbps
    # Each fabric has its own port of the OOB leaves, so that neither moves the other's cable.
    for place, fabric in enumerate((shape.storage, shape.north_south)):
        if fabric is None or Purpose.TRACKING not in tracked_links(shape, fabric):
            continue
        assert fabric.services is not None
        try:
            [port] = next_free_ports(fabric.services, Bank(Purpose.TRACKING, gbps, 1))
            oob_port = _free_uplink_ports(shape, place + 1)[place]
        except NoFreeCageError as error:
            cause = f"the {fabric.id.network} pair needs a tracking link to OOB, and {error}"
            remedy = "Use a switch with more ports, or a `grow_to` at which the pair has spines."
            raise shape.spec.site.error(shape.spec.site.size_key, cause, remedy) from None
        pair = positions.pair(fabric, Series.LEAF, 0)
        for leaf, switch in zip(_first_oob_leaves(shape, positions), pair, strict=True):
            ends = (leaf.name, oob_port, switch.name, port)
            wiring.cables.append(Cable(Network.OOB, Purpose.TRACKING, *ends, gbps))


def _first_oob_leaves(shape: Shape, positions: Positions) -> list[Position]:
    """The two that take the admin servers, and so are built first."""
    leaves = positions.of(shape.oob, shape.oob.clos.leaf_runs())
    return [leaf for leaf in leaves if oob.spare_ports(shape.spec, leaf.series, leaf.pod)][:2]


def _free_uplink_ports(shape: Shape, ports: int) -> list[str]:
    faceplate, gbps = Faceplate(shape.oob.leaf_model), shape.oob.gbps
    faceplate.take(shape.oob.clos.uplinks, gbps, from_top=True)
    return faceplate.take(ports, gbps)
