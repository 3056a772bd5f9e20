"""How many switches each network takes."""

from collections import Counter
from itertools import groupby

from aifactory_iac.planner.servers import Servers
from aifactory_iac.planner.shape import (
    Clos,
    DoesNotFitError,
    Fabric,
    FabricId,
    Run,
    Series,
    ServicePorts,
    Shape,
)
from aifactory_iac.planner.sizing import clos, east_west, oob
from aifactory_iac.planner.sizing.services import count_edges, pair_links, place_services
from aifactory_iac.site.spec import SiteSpec

__all__ = ["size_site"]


def size_site(spec: SiteSpec) -> Shape:
    """At the size that each of its groups is laid out for."""
    servers = Servers(spec)
    services = place_services(spec, spec.north_south, servers)
    edges = count_edges(spec, services)
    planes = tuple(east_west.planes(spec.with_rails[services.consolidated :]))
    storage = None
    if design := spec.storage.fabric:
        storage = _fabric(spec, place_services(spec, design, servers))
    ports = oob.equipment_ports(spec, servers, edges)
    ports += oob.switch_ports((*planes, storage) if storage else planes)

    # OOB leaves take spine ports, and spines take OOB ports: go round until both settle.
    leaves: tuple[Run, ...] = ()
    spine_ports: Counter[int] = Counter()
    while True:
        previous, leaves = leaves, oob.leaves(spec, ports + spine_ports)
        sharing = _sharing_with_oob(spec, services, clos.count(leaves))
        north_south = sharing or _fabric(spec, services)
        management = oob.fabric(spec, leaves, shared=sharing is not None)
        settled, spine_ports = spine_ports, oob.switch_ports((north_south, management))
        if leaves == previous and spine_ports == settled:
            return Shape(spec, planes, north_south, storage, management, services, edges, servers)


def _fabric(spec: SiteSpec, services: ServicePorts, tiers: Clos | None = None) -> Fabric:
    design = services.design
    tiers = tiers or _flat(spec, services, oob_leaves=0)
    if tiers is None:
        # Groups share no spines, so that one can come or go without the leaves of another moving.
        rule = _rule(spec, services)
        groups = groupby(_leaves(spec, services), lambda r: r.pod and spec.pods[r.pod].compute)
        tiers = rule.three_tiers([own for _, runs in groups for own in rule.grouped(runs)])
    id_ = FabricId(design.network)
    return Fabric(id_, design.switch, design.switch, design.gbps, tiers, services)


def _sharing_with_oob(spec: SiteSpec, services: ServicePorts, oob_leaves: int) -> Fabric | None:
    """North-south with ports for the OOB leaves, unless OOB is to have spines of its own."""
    wanted = spec.site.oob.spines
    is_published = all(c.design_units <= c.architecture.published_units for c in spec.groups)
    usual = spec.built.oob_spines or (spec.design.oob.spines if is_published else "dedicated")
    if (usual if wanted == "auto" else wanted) == "dedicated":
        return None
    if tiers := _flat(spec, services, oob_leaves):
        return _fabric(spec, services, tiers)
    if wanted == "shared":
        cause = "the north-south switches lack the ports for OOB"
        raise DoesNotFitError(cause, "Use `oob.spines: dedicated`.", ("oob", "spines"))
    return None


def _flat(spec: SiteSpec, services: ServicePorts, oob_leaves: int) -> Clos | None:
    """A pair or two tiers, if either has the ports."""
    design, rule, leaves = services.design, _rule(spec, services), _leaves(spec, services)
    if clos.count(leaves) == 2 and (services.consolidated or not rule.built_spines):
        links = pair_links(
            spec, design, spec.first.design_slots, consolidated=services.consolidated
        )
        return rule.pair(links) if oob_leaves <= services.oob_ports else None
    cages = design.switch.cages[0]
    taken = cages.needed(oob_leaves, spec.design.oob.gbps) if oob_leaves else 0
    return rule.two_tiers(leaves, cages.ports_in(cages.count - taken, design.gbps))


def _rule(spec: SiteSpec, services: ServicePorts) -> clos.Rule:
    design = services.design
    return clos.shared_rule(spec, design.network, design.uplinks, design.switch, design.gbps)


def _leaves(spec: SiteSpec, services: ServicePorts) -> clos.Leaves:
    """Those of the pods, and then the border leaves."""
    design, runs, base = services.design, [], 0
    for number, pairs in Counter(pair.pod for pair in services.pairs).items():
        _, compute, place, _ = spec.pods[number]
        per_pod = (
            2 * compute.architecture.nodes_per_pod // design.nodes[compute.number].nodes_per_pair
        )
        runs.append(
            Run(Series.LEAF, number, range(base, base + 2 * pairs), base, base - place * per_pod)
        )
        base += 2 * pairs
    built = 0 if services.consolidated else spec.built.border_pairs[design.network]
    if border := range(2 * max(len(services.border), built)):
        runs.append(Run(Series.SHARED_LEAF, 0, border))
    return tuple(runs)
