"""The GPU fabrics: the same adapter of neighbouring nodes meets on one leaf."""

from collections.abc import Sequence

from aifactory_iac.catalog.ports import rail_port
from aifactory_iac.plan import Cable, Network, Purpose
from aifactory_iac.planner.positions import Position, Positions
from aifactory_iac.planner.shape import Fabric, Series, Shape, ceil_div
from aifactory_iac.planner.wiring.clos import fabric_cables
from aifactory_iac.planner.wiring.records import Faceplate, RailLink, Wiring
from aifactory_iac.site import ComputeGroup
from aifactory_iac.site.compute import UFM_LINKS


def wire_east_west(wiring: Wiring, shape: Shape, positions: Positions) -> None:
    if room := shape.services.room:
        pair = positions.pair(shape.north_south, Series.LEAF, 0)
        _rails(wiring, shape.spec.first, positions.nodes[0], 1, pair, per_block=2, block=room)
    for fabric in shape.east_west:
        _plane(wiring, positions, fabric, shape.nodes_on_kept_pair(fabric))
        wiring.cables.extend(fabric_cables(fabric, positions))


def _plane(wiring: Wiring, positions: Positions, fabric: Fabric, on_pair: int) -> None:
    compute = fabric.compute
    assert compute is not None
    design = compute.architecture.east_west
    assert design is not None
    leaves = sorted(positions.of(fabric, fabric.clos.leaf_runs()), key=lambda leaf: leaf.number)
    per_block, block = compute.rails // design.rails_per_leaf, design.nodes_per_leaf
    if not fabric.clos.has_spines:
        per_block, block = 2, design.pair_up_to_units * compute.architecture.nodes_per_unit
    plane, nodes = fabric.id.plane, positions.nodes[compute.number]
    if on_pair:
        # The other leaves of the pair's block take the rest of its nodes in the same way.
        _rails(wiring, compute, nodes[:block], plane, leaves, per_block=2, block=on_pair)
        nodes = nodes[block:]
    managers = [server for server in positions.servers.values() if server.compute is compute]
    _rails(wiring, compute, nodes, plane, leaves, managers, per_block=per_block, block=block)


def _rails(
    wiring: Wiring,
    compute: ComputeGroup,
    nodes: Sequence[Position],
    plane: int,
    leaves: Sequence[Position],
    managers: Sequence[Position] = (),
    *,
    per_block: int,
    block: int,
) -> None:
    """Each `block` nodes share `per_block` leaves, which take the rails in turn."""
    adapters, design = compute.server.east_west, compute.architecture.east_west
    assert adapters is not None
    assert design is not None
    network, purpose, gbps = Network.EAST_WEST, Purpose.RAIL, adapters.gbps
    node_ports = block * ceil_div(adapters.count, per_block)
    spare = UFM_LINKS if managers and compute.ufm_slot is None and not design.ufm_port else 0
    ports = Faceplate(compute.east_west_switch).take(node_ports + spare, gbps)
    rails = [
        (rail + 1, rail_port(rail + 1, plane), rail % per_block, rail // per_block * block)
        for rail in range(adapters.count)
    ]
    for node in nodes:
        first_leaf, slot = node.number // block * per_block, node.number % block
        for rail, own, leaf, first_port in rails:
            switch, port = leaves[first_leaf + leaf].name, ports[first_port + slot]
            cable = Cable(network, purpose, node.name, own, switch, port, gbps, plane, rail)
            wiring.cables.append(cable)
            wiring.rails.append(RailLink(node, cable))

    for link, (_, _, leaf, first_port) in enumerate(rails[:UFM_LINKS] if managers else ()):
        ufm, slot_given_up = managers[link % 2], compute.ufm_slot
        index = (
            node_ports + link // per_block if slot_given_up is None else first_port + slot_given_up
        )
        ends = (ufm.name, f"ib{link // 2 + 1}", leaves[leaf].name, design.ufm_port or ports[index])
        wiring.cables.append(Cable(network, Purpose.SERVER, *ends, gbps, plane))
        wiring.managers.append(RailLink(ufm, wiring.cables[-1]))
