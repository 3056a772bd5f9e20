"""The management port of everything, and the uplinks of the OOB leaves."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from aifactory_iac.plan import Cable, Network, Purpose
from aifactory_iac.planner.devices import Position, Positions
from aifactory_iac.planner.shape import Series, Shape
from aifactory_iac.planner.sizing import oob
from aifactory_iac.planner.wiring.clos import fabric_cables, leaf_uplinks, mesh
from aifactory_iac.planner.wiring.faceplate import Faceplate
from aifactory_iac.planner.wiring.pairs import oob_ports
from aifactory_iac.planner.wiring.records import ManagementLink, Wiring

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
    architecture = shape.spec.compute.architecture
    rack = architecture.integrated_rack
    nodes = len(rack.nodes) if rack else architecture.oob.nodes_per_leaf
    leaves = len(rack.oob_leaves) if rack else 1
    for block, members in groupby(positions.nodes, key=lambda node: node.number // nodes):
        devices = [*members, *(positions.rack_parts[block] if rack else ())]
        own = [
            positions.switches[shape.oob.id, Series.LEAF, block * leaves + i] for i in range(leaves)
        ]
        ports = ((device, port) for device in devices for port in device.management)
        for number, (device, port) in enumerate(ports):
            yield device, port, own[number % leaves], number // leaves


def _equipment_patches(
    shape: Shape, positions: Positions, leaves: list[Position]
) -> Iterator[Patch]:
    spec = shape.spec
    with_room = defaultdict(list)
    for leaf in leaves:
        if oob.spare_ports(spec, leaf.series):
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
        waiting = sorted(equipment[hall], key=lambda port: (port[0].due, port[2]))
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
        (max(place, 1), spare, leaf, oob.node_ports(spec, leaf.series) + spare)
        for place, leaf in enumerate(leaves)
        for spare in range(oob.spare_ports(spec, leaf.series))
    ]
    return [(leaf, number) for *_, leaf, number in sorted(ports, key=lambda port: port[:2])]
