"""How many switches each network takes."""

from collections import Counter

from aifactory_iac.plan import Network
from aifactory_iac.planner.shape import (
    Clos,
    DoesNotFitError,
    Fabric,
    FabricId,
    Run,
    Series,
    Services,
    Shape,
    ceil_div,
)
from aifactory_iac.planner.sizing import clos, oob
from aifactory_iac.planner.sizing.services import count_edges, pair_links, place_services
from aifactory_iac.site import Blueprint

__all__ = ["size_site"]


def size_site(blueprint: Blueprint, units: int) -> Shape:
    nodes = units * blueprint.architecture.nodes_per_unit
    services = place_services(blueprint, nodes)
    edges = count_edges(blueprint, services)
    east_west = () if services.consolidated else _east_west(blueprint, units, nodes)
    ports = oob.equipment_ports(blueprint, services, edges) + oob.switch_ports(east_west)

    # OOB leaves take spine ports, and spines take OOB ports: go round until both settle.
    leaves: tuple[Run, ...] = ()
    spine_ports: Counter[int] = Counter()
    while True:
        previous, leaves = leaves, oob.leaves(blueprint, nodes, ports + spine_ports)
        north_south, shared = _north_south(blueprint, units, services, clos.count(leaves))
        management = oob.fabric(blueprint, leaves, shared=shared)
        settled, spine_ports = spine_ports, oob.switch_ports((north_south, management))
        if leaves == previous and spine_ports == settled:
            return Shape(blueprint, units, east_west, north_south, management, services, edges)


def _east_west(blueprint: Blueprint, units: int, nodes: int) -> tuple[Fabric, ...]:
    architecture, switch = blueprint.architecture, blueprint.switch
    design, adapters = architecture.east_west, blueprint.server.east_west
    if design is None or adapters is None:
        return ()
    uplinks = design.nodes_per_leaf * design.rails_per_leaf
    if units <= design.pair_up_to_units and blueprint.rails > 1:
        plane = clos.pair(nodes * ceil_div(blueprint.rails, 2), uplinks)
    else:
        per_block = blueprint.rails // design.rails_per_leaf
        leaves = clos.runs_by_pod(
            Series.LEAF,
            ceil_div(nodes, design.nodes_per_leaf) * per_block,
            architecture.nodes_per_pod // design.nodes_per_leaf * per_block,
        )
        radix = switch.radix(adapters.gbps)
        plane = clos.two_tiers(leaves, uplinks, radix) or clos.three_tiers(
            "east-west", clos.grouped(leaves, radix // 2), uplinks, radix
        )
    return tuple(
        Fabric(FabricId(Network.EAST_WEST, number), switch, switch, adapters.gbps, plane)
        for number in range(1, blueprint.planes + 1)
    )


def _north_south(
    blueprint: Blueprint, units: int, services: Services, oob_leaves: int
) -> tuple[Fabric, bool]:
    """The fabric, and whether OOB hangs on it."""
    architecture, switch = blueprint.architecture, blueprint.switch
    design, wanted = architecture.north_south, blueprint.site.oob.spines
    shared = wanted == "shared" or (wanted == "auto" and units <= architecture.published_units)
    tiers = _north_south_tiers(blueprint, units, services, oob_leaves) if shared else None
    if tiers is None and wanted == "shared":
        cause = "the north-south switches lack the ports for OOB"
        raise DoesNotFitError(cause, "Use `oob.spines: dedicated`.", ("oob", "spines"))
    shared = tiers is not None
    tiers = tiers or _north_south_tiers(blueprint, units, services, oob_leaves=0)
    assert tiers is not None
    return Fabric(FabricId(Network.NORTH_SOUTH), switch, switch, design.gbps, tiers), shared


def _north_south_tiers(
    blueprint: Blueprint, units: int, services: Services, oob_leaves: int
) -> Clos | None:
    """None if there is no room for the uplinks of `oob_leaves`."""
    architecture, switch = blueprint.architecture, blueprint.switch
    design, nodes = architecture.north_south, units * architecture.nodes_per_unit
    pairs = ceil_div(nodes, design.nodes_per_pair)
    if pairs == 1 and not services.on_border:
        links = pair_links(blueprint, nodes, services.consolidated)
        return clos.pair(links, design.uplinks) if oob_leaves <= services.oob_ports else None

    per_pod = architecture.nodes_per_pod // design.nodes_per_pair
    compute = clos.runs_by_pod(Series.LEAF, 2 * pairs, 2 * per_pod)
    border_leaves = range(2 * len(services.pairs) if services.on_border else 0)
    border = (Run(Series.SHARED_LEAF, 0, border_leaves),) if border_leaves else ()
    cages, radix = switch.cages[0], switch.radix(design.gbps)
    free = cages.count - cages.needed(oob_leaves, architecture.oob.gbps)
    tiers = clos.two_tiers(compute + border, design.uplinks, cages.ports_in(free, design.gbps))
    if tiers or oob_leaves:
        return tiers
    groups = clos.grouped(compute, radix // 2) + clos.grouped(border, radix // 2)
    return clos.three_tiers("north-south", groups, design.uplinks, radix)
