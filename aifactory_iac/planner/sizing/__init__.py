"""How many switches each network takes."""

from collections import Counter

from aifactory_iac.planner.shape import (
    Clos,
    DoesNotFitError,
    Fabric,
    FabricId,
    Run,
    Series,
    ServicePorts,
    Shape,
    ceil_div,
)
from aifactory_iac.planner.sizing import clos, east_west, oob
from aifactory_iac.planner.sizing.services import count_edges, pair_links, place_services
from aifactory_iac.site.spec import SiteSpec

__all__ = ["size_site"]


def size_site(spec: SiteSpec, units: int) -> Shape:
    nodes = units * spec.compute.architecture.nodes_per_unit
    services = place_services(spec, spec.north_south, nodes)
    edges = count_edges(spec, services)
    planes = () if services.consolidated else east_west.planes(spec, units)
    storage = None
    if design := spec.storage.fabric:
        storage = _fabric(spec, nodes, place_services(spec, design, nodes))
    ports = oob.equipment_ports(spec, nodes, edges)
    ports += oob.switch_ports((*planes, storage) if storage else planes)

    # OOB leaves take spine ports, and spines take OOB ports: go round until both settle.
    leaves: tuple[Run, ...] = ()
    spine_ports: Counter[int] = Counter()
    while True:
        previous, leaves = leaves, oob.leaves(spec, nodes, ports + spine_ports)
        sharing = _sharing_with_oob(spec, units, services, clos.count(leaves))
        north_south = sharing or _fabric(spec, nodes, services)
        management = oob.fabric(spec, leaves, shared=sharing is not None)
        settled, spine_ports = spine_ports, oob.switch_ports((north_south, management))
        if leaves == previous and spine_ports == settled:
            return Shape(spec, units, planes, north_south, storage, management, services, edges)


def _fabric(
    spec: SiteSpec, nodes: int, services: ServicePorts, tiers: Clos | None = None
) -> Fabric:
    design = services.design
    tiers = tiers or _flat(spec, nodes, services, oob_leaves=0)
    if tiers is None:
        rule, (compute, border) = _rule(services), _leaves(spec, nodes, services)
        tiers = rule.three_tiers(rule.grouped(compute) + rule.grouped(border))
    id_ = FabricId(design.network)
    return Fabric(id_, design.switch, design.switch, design.gbps, tiers, services)


def _sharing_with_oob(
    spec: SiteSpec, units: int, services: ServicePorts, oob_leaves: int
) -> Fabric | None:
    """North-south with ports for the OOB leaves, unless OOB is to have spines of its own."""
    architecture, wanted = spec.compute.architecture, spec.site.oob.spines
    usual: str = architecture.oob.spines if units <= architecture.published_units else "dedicated"
    usual = spec.built.oob_spines or usual
    if (usual if wanted == "auto" else wanted) == "dedicated":
        return None
    nodes = units * architecture.nodes_per_unit
    if tiers := _flat(spec, nodes, services, oob_leaves):
        return _fabric(spec, nodes, services, tiers)
    if wanted == "shared":
        cause = "the north-south switches lack the ports for OOB"
        raise DoesNotFitError(cause, "Use `oob.spines: dedicated`.", ("oob", "spines"))
    return None


def _flat(spec: SiteSpec, nodes: int, services: ServicePorts, oob_leaves: int) -> Clos | None:
    """A pair or two tiers, if either has the ports."""
    design, rule = services.design, _rule(services)
    compute, border = _leaves(spec, nodes, services)
    if clos.count(compute + border) == 2:
        links = pair_links(spec, design, nodes, services.consolidated)
        return rule.pair(links) if oob_leaves <= services.oob_ports else None
    cages = design.switch.cages[0]
    taken = cages.needed(oob_leaves, spec.compute.architecture.oob.gbps) if oob_leaves else 0
    return rule.two_tiers(compute + border, cages.ports_in(cages.count - taken, design.gbps))


def _rule(services: ServicePorts) -> clos.Rule:
    design = services.design
    return clos.Rule(design.network, design.uplinks, design.switch, design.gbps)


def _leaves(spec: SiteSpec, nodes: int, services: ServicePorts) -> tuple[clos.Leaves, clos.Leaves]:
    per_pair = services.design.nodes_per_pair
    per_pod = 2 * spec.compute.architecture.nodes_per_pod // per_pair
    compute = clos.runs_by_pod(Series.LEAF, 2 * ceil_div(nodes, per_pair), per_pod)
    built = 0 if services.consolidated else spec.built.border_pairs[services.design.network]
    border = range(2 * max(len(services.pairs) * services.on_border, built))
    return compute, (Run(Series.SHARED_LEAF, 0, border),) if border else ()
