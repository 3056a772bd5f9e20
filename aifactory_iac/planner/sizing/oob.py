"""The OOB leaves of each pod, and their spines."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby

from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Network
from aifactory_iac.planner.servers import Servers
from aifactory_iac.planner.shape import (
    Clos,
    DoesNotFitError,
    Fabric,
    FabricId,
    LeafGroup,
    Run,
    Series,
    ceil_div,
)
from aifactory_iac.planner.sizing import clos
from aifactory_iac.site import ComputeGroup
from aifactory_iac.site.spec import Pod, SiteSpec

AUX_LEAVES_PER_POD = 24
PORTS_FOR_OOB_LEAVES = 3
"""Kept on each leaf with spare ports, for the management ports of its like."""

_UPLINKS = 2
_SPINE_UPLINKS = 8
_FEWEST_LEAVES = 2
# So many of the shared servers stand with pod 1; those that a large site adds get their own racks.
_WITH_FIRST_POD = {Role.SUPPORT: 192, Role.STORAGE: 192, Role.EDGE: 16}


def hall_of(spec: SiteSpec, role: Role, number: int) -> int:
    """The pod whose racks and OOB leaves a shared server uses. UFM stands with its fabric."""
    if role is Role.UFM:
        managed = next(
            g.compute
            for g in spec.support
            if g.role is role and 0 <= number - g.first < (g.count or 0)
        )
        return next(compute.pod_of(0) for compute in spec.groups if compute.number == managed)
    return 1 if number < _WITH_FIRST_POD[role] else 0


def node_leaves_per_pod(compute: ComputeGroup) -> int:
    return _node_leaves(compute, compute.architecture.nodes_per_pod)


def _node_leaves(compute: ComputeGroup, nodes: int) -> int:
    if rack := compute.architecture.integrated_rack:
        return ceil_div(nodes, len(rack.nodes)) * len(rack.oob_leaves)
    return ceil_div(nodes, compute.architecture.oob.nodes_per_leaf)


def node_ports(spec: SiteSpec, series: Series, pod: int) -> int:
    """The ports of a leaf that are its nodes', in use or not."""
    if series is not Series.LEAF or (compute := spec.pods[pod].compute).is_retired:
        return 0
    if compute.architecture.integrated_rack:
        return spec.oob_switch.radix(1)
    return compute.architecture.oob.nodes_per_leaf * len(compute.server.management)


def spare_ports(spec: SiteSpec, series: Series, pod: int = 0) -> int:
    free = spec.oob_switch.radix(1) - node_ports(spec, series, pod)
    return max(0, free - PORTS_FOR_OOB_LEAVES)


def equipment_ports(spec: SiteSpec, servers: Servers, edges: int) -> Counter[int]:
    """By hall, the management ports of support servers, storage and edge routers."""
    ports: Counter[int] = Counter()
    for number in range(edges):
        ports[hall_of(spec, Role.EDGE, number)] += len(spec.edge.management)
    for group in (*spec.support, *spec.storage.groups):
        for index in servers.of(group):
            ports[hall_of(spec, group.role, group.first + index)] += len(group.appliance.management)
    return ports


def switch_ports(fabrics: Iterable[Fabric]) -> Counter[int]:
    """By hall, the management ports of every switch but the OOB leaves."""
    ports: Counter[int] = Counter()
    for fabric in fabrics:
        for run in fabric.clos.runs():
            if fabric.id.network is not Network.OOB or run.series.role is not Role.LEAF:
                ports[run.pod] += len(run.numbers)
    return ports


def leaves(spec: SiteSpec, ports: Counter[int]) -> tuple[Run, ...]:
    runs: list[Run] = []
    base = 0
    for pod in spec.pods.values():
        own, aux = _pod_leaves(spec, pod, ports[pod.number])
        per_pod = node_leaves_per_pod(pod.compute)
        for series, first, count, earlier in (
            (Series.LEAF, base, own, pod.place * per_pod),
            (
                Series.AUX,
                (pod.number - 1) * AUX_LEAVES_PER_POD,
                aux,
                pod.place * AUX_LEAVES_PER_POD,
            ),
        ):
            runs += [
                Run(series, pod.number, range(first, first + count), first, first - earlier)
            ] * bool(count)
        base += max(own, per_pod)
    if ports[0] or spec.built.aux_leaves[0]:
        shared = ceil_div(ports[0], spare_ports(spec, Series.AUX))
        shared = max(shared, _FEWEST_LEAVES, spec.built.aux_leaves[0])
        runs.append(Run(Series.SHARED_LEAF, 0, range(shared)))
    return tuple(runs)


def _pod_leaves(spec: SiteSpec, pod: Pod, ports: int) -> tuple[int, int]:
    """Those that take nodes, and the others."""
    number, compute, _, slots = pod
    own, built = _node_leaves(compute, len(slots)), spec.built.leaves[Network.OOB, number]
    if spare := spare_ports(spec, Series.LEAF, number):
        # The leaves of units to come are bought early, so growth never makes one redundant.
        own = max(own, _FEWEST_LEAVES, ceil_div(ports, spare), built)
        own = built if compute.is_retired else min(own, node_leaves_per_pod(compute))
        aux = max(0, ceil_div(ports - own * spare, spare_ports(spec, Series.AUX)))
        aux = max(aux, _FEWEST_LEAVES - own)
    else:
        aux = max(_FEWEST_LEAVES, ceil_div(ports + own, spare_ports(spec, Series.AUX)))
    if (aux := max(aux, spec.built.aux_leaves[number])) > AUX_LEAVES_PER_POD:
        raise DoesNotFitError(
            f"pod {number} has more management ports than its OOB leaves can take"
        )
    return own, aux


def fabric(spec: SiteSpec, runs: tuple[Run, ...], *, shared: bool) -> Fabric:
    gbps = spec.design.oob.gbps
    if shared:
        tiers = Clos((LeafGroup(runs),), _UPLINKS, group_spines=_UPLINKS)
    else:
        rule = clos.shared_rule(spec, Network.OOB, _UPLINKS, spec.switch, gbps)
        pods = (pod for _, pod in groupby(runs, key=lambda run: run.pod))
        tiers = rule.two_tiers(runs) or rule.three_tiers(
            [group for pod in pods for group in rule.grouped(pod)], min(_SPINE_UPLINKS, rule.half)
        )
    return Fabric(FabricId(Network.OOB), spec.oob_switch, spec.switch, gbps, tiers)
