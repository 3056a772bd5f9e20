"""The OOB leaves of each pod, and their spines."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Network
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
from aifactory_iac.planner.sizing.services import count_servers
from aifactory_iac.site.spec import SiteSpec

AUX_LEAVES_PER_POD = 24
PORTS_FOR_OOB_LEAVES = 3
"""Kept on each leaf with spare ports, for the management ports of its like."""

_UPLINKS = 2
_SPINE_UPLINKS = 8
_FEWEST_LEAVES = 2
# So many of the shared servers stand with pod 1; those that a large site adds get their own racks.
_WITH_FIRST_POD = {Role.SUPPORT: 192, Role.UFM: 192, Role.STORAGE: 192, Role.EDGE: 16}


def hall_of(role: Role, number: int) -> int:
    """The pod whose racks and OOB leaves a shared server uses."""
    return 1 if number < _WITH_FIRST_POD[role] else 0


def node_leaves_per_pod(spec: SiteSpec) -> int:
    return node_leaves(spec, spec.compute.architecture.nodes_per_pod)


def node_leaves(spec: SiteSpec, nodes: int) -> int:
    architecture = spec.compute.architecture
    if rack := architecture.integrated_rack:
        return ceil_div(nodes, len(rack.nodes)) * len(rack.oob_leaves)
    return ceil_div(nodes, architecture.oob.nodes_per_leaf)


def node_ports(spec: SiteSpec, series: Series) -> int:
    """The ports of a leaf that are its nodes', in use or not."""
    if series is not Series.LEAF:
        return 0
    if spec.compute.architecture.integrated_rack:
        return spec.oob_switch.radix(1)
    return spec.compute.architecture.oob.nodes_per_leaf * len(spec.compute.server.management)


def spare_ports(spec: SiteSpec, series: Series) -> int:
    free = spec.oob_switch.radix(1) - node_ports(spec, series)
    return max(0, free - PORTS_FOR_OOB_LEAVES)


def equipment_ports(spec: SiteSpec, nodes: int, edges: int) -> Counter[int]:
    """By hall, the management ports of support servers, storage and edge routers."""
    wanted = [(Role.EDGE, range(edges), len(spec.edge.management))]
    for group in (*spec.support, *spec.storage.groups):
        numbers = range(group.first, group.first + count_servers(spec, group, nodes))
        wanted.append((group.role, numbers, len(group.appliance.management)))
    ports: Counter[int] = Counter()
    for role, numbers, each in wanted:
        near = len(range(numbers.start, min(numbers.stop, _WITH_FIRST_POD[role])))
        ports[1] += near * each
        ports[0] += (len(numbers) - near) * each
    return ports


def switch_ports(fabrics: Iterable[Fabric]) -> Counter[int]:
    """By hall, the management ports of every switch but the OOB leaves."""
    ports: Counter[int] = Counter()
    for fabric in fabrics:
        for run in fabric.clos.runs():
            if fabric.id.network is not Network.OOB or run.series.role is not Role.LEAF:
                ports[run.pod] += len(run.numbers)
    return ports


def leaves(spec: SiteSpec, nodes: int, ports: Counter[int]) -> tuple[Run, ...]:
    per_pod = spec.compute.architecture.nodes_per_pod
    runs = [
        run
        for pod, first in enumerate(range(0, nodes, per_pod), start=1)
        for run in _pod_leaves(spec, pod, min(per_pod, nodes - first), ports[pod])
    ]
    if ports[0] or spec.built.aux_leaves[0]:
        shared = ceil_div(ports[0], spare_ports(spec, Series.AUX))
        shared = max(shared, _FEWEST_LEAVES, spec.built.aux_leaves[0])
        runs.append(Run(Series.SHARED_LEAF, 0, range(shared)))
    return tuple(runs)


def _pod_leaves(spec: SiteSpec, pod: int, nodes: int, ports: int) -> Iterator[Run]:
    capacity, own = node_leaves_per_pod(spec), node_leaves(spec, nodes)
    if spare := spare_ports(spec, Series.LEAF):
        # The leaves of units to come are bought early, so growth never makes one redundant.
        own = max(own, _FEWEST_LEAVES, ceil_div(ports, spare), spec.built.oob_leaves[pod])
        own = min(own, capacity)
        aux = max(0, ceil_div(ports - own * spare, spare_ports(spec, Series.AUX)))
        aux = max(aux, _FEWEST_LEAVES - own)
    else:
        aux = max(_FEWEST_LEAVES, ceil_div(ports + own, spare_ports(spec, Series.AUX)))
    if (aux := max(aux, spec.built.aux_leaves[pod])) > AUX_LEAVES_PER_POD:
        raise DoesNotFitError(f"pod {pod} has more management ports than its OOB leaves can take")
    for series, per_pod, count in (
        (Series.LEAF, capacity, own),
        (Series.AUX, AUX_LEAVES_PER_POD, aux),
    ):
        base = (pod - 1) * per_pod
        if count:
            yield Run(series, pod, range(base, base + count), base)


def fabric(spec: SiteSpec, runs: tuple[Run, ...], *, shared: bool) -> Fabric:
    gbps = spec.compute.architecture.oob.gbps
    if shared:
        tiers = Clos((LeafGroup(runs),), _UPLINKS, group_spines=_UPLINKS)
    else:
        rule = clos.Rule("OOB", _UPLINKS, spec.switch, gbps)
        pods = (pod for _, pod in groupby(runs, key=lambda run: run.pod))
        tiers = rule.two_tiers(runs) or rule.three_tiers(
            [group for pod in pods for group in rule.grouped(pod)], min(_SPINE_UPLINKS, rule.half)
        )
    return Fabric(FabricId(Network.OOB), spec.oob_switch, spec.switch, gbps, tiers)
