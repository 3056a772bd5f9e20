"""The OOB leaves of each pod, and their spines."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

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
from aifactory_iac.site import Blueprint

AUX_LEAVES_PER_POD = 24
PORTS_FOR_OOB_LEAVES = 3
"""Kept on each leaf with spare ports, for the management ports of its like."""

_UPLINKS = 2
_SPINE_UPLINKS = 8
_FEWEST_LEAVES = 2
# So many of the shared servers stand with pod 1; those that a large site adds get their own racks.
_WITH_FIRST_POD = {"support": 192, "ufm": 192, "storage": 192, "edge": 16}


def hall_of(role: str, number: int) -> int:
    """The pod whose racks and OOB leaves a shared server uses."""
    return 1 if number < _WITH_FIRST_POD[role] else 0


def node_leaves_per_pod(blueprint: Blueprint) -> int:
    return node_leaves(blueprint, blueprint.architecture.nodes_per_pod)


def node_leaves(blueprint: Blueprint, nodes: int) -> int:
    architecture = blueprint.architecture
    if rack := architecture.integrated_rack:
        return ceil_div(nodes, len(rack.nodes)) * len(rack.oob_leaves)
    return ceil_div(nodes, architecture.oob.nodes_per_leaf)


def node_ports(blueprint: Blueprint, series: Series) -> int:
    """The ports of a leaf that are its nodes', in use or not."""
    if series is not Series.LEAF:
        return 0
    if blueprint.architecture.integrated_rack:
        return blueprint.oob_switch.radix(1)
    return blueprint.architecture.oob.nodes_per_leaf * len(blueprint.server.management)


def spare_ports(blueprint: Blueprint, series: Series) -> int:
    free = blueprint.oob_switch.radix(1) - node_ports(blueprint, series)
    return max(0, free - PORTS_FOR_OOB_LEAVES)


def equipment_ports(blueprint: Blueprint, nodes: int, edges: int) -> Counter[int]:
    """By hall, the management ports of support servers, storage and edge routers."""
    wanted = [("edge", range(edges), len(blueprint.edge.management))]
    for group in (*blueprint.support, *blueprint.storage):
        numbers = range(group.first, group.first + count_servers(blueprint, group, nodes))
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
            if fabric.id.network is not Network.OOB or run.series.role != "leaf":
                ports[run.pod] += len(run.numbers)
    return ports


def leaves(blueprint: Blueprint, nodes: int, ports: Counter[int]) -> tuple[Run, ...]:
    per_pod = blueprint.architecture.nodes_per_pod
    runs = [
        run
        for pod, first in enumerate(range(0, nodes, per_pod), start=1)
        for run in _pod_leaves(blueprint, pod, min(per_pod, nodes - first), ports[pod])
    ]
    if ports[0]:
        shared = max(_FEWEST_LEAVES, ceil_div(ports[0], spare_ports(blueprint, Series.AUX)))
        runs.append(Run(Series.SHARED_LEAF, 0, range(shared)))
    return tuple(runs)


def _pod_leaves(blueprint: Blueprint, pod: int, nodes: int, ports: int) -> Iterator[Run]:
    capacity, own = node_leaves_per_pod(blueprint), node_leaves(blueprint, nodes)
    if spare := spare_ports(blueprint, Series.LEAF):
        # The leaves of units to come are bought early, so growth never makes one redundant.
        own = min(capacity, max(own, _FEWEST_LEAVES, ceil_div(ports, spare)))
        aux = max(0, ceil_div(ports - own * spare, spare_ports(blueprint, Series.AUX)))
        aux = max(aux, _FEWEST_LEAVES - own)
    else:
        aux = max(_FEWEST_LEAVES, ceil_div(ports + own, spare_ports(blueprint, Series.AUX)))
    if aux > AUX_LEAVES_PER_POD:
        raise DoesNotFitError(f"pod {pod} has more management ports than its OOB leaves can take")
    for series, per_pod, count in (
        (Series.LEAF, capacity, own),
        (Series.AUX, AUX_LEAVES_PER_POD, aux),
    ):
        base = (pod - 1) * per_pod
        if count:
            yield Run(series, pod, range(base, base + count), base)


def fabric(blueprint: Blueprint, runs: tuple[Run, ...], *, shared: bool) -> Fabric:
    gbps = blueprint.architecture.oob.gbps
    if shared:
        tiers = Clos((LeafGroup(runs),), _UPLINKS, group_spines=_UPLINKS)
    else:
        rule = clos.Rule("OOB", _UPLINKS, blueprint.switch, gbps)
        pods = (pod for _, pod in groupby(runs, key=lambda run: run.pod))
        tiers = rule.two_tiers(runs) or rule.three_tiers(
            [group for pod in pods for group in rule.grouped(pod)], min(_SPINE_UPLINKS, rule.half)
        )
    return Fabric(FabricId(Network.OOB), blueprint.oob_switch, blueprint.switch, gbps, tiers)
