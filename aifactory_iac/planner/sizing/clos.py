"""The rules that size any Clos fabric: a pair, two tiers or three."""

from collections import Counter
from collections.abc import Iterable, Sequence

from aifactory_iac.planner.shape import Clos, DoesNotFitError, LeafGroup, Run, Series

Leaves = tuple[Run, ...]


def count(runs: Iterable[Run]) -> int:
    return sum(len(run.numbers) for run in runs)


def runs_by_pod(series: Series, switches: int, per_pod: int) -> Leaves:
    return tuple(
        Run(series, pod, range(base, min(base + per_pod, switches)), base)
        for pod, base in enumerate(range(0, switches, per_pod), start=1)
    )


def grouped(leaves: Iterable[Run], size: int) -> list[Leaves]:
    """The leaves in order, `size` to a group."""
    groups: list[list[Run]] = []
    room = 0
    for run in leaves:
        left = run.numbers
        while left:
            if not room:
                groups.append([])
                room = size
            taken, left = left[:room], left[room:]
            groups[-1].append(run._replace(numbers=taken))
            room -= len(taken)
    return [tuple(group) for group in groups]


def fewest(below: int, uplinks: int, ports: int, *, step: int) -> int | None:
    """The fewest switches, a multiple of `step`, that divide `uplinks` and hold all the links."""
    for switches in range(step, uplinks + 1, step):
        if uplinks % switches == 0 and below * uplinks <= switches * ports:
            return switches
    return None


def pair(links: int, uplinks: int) -> Clos:
    """Two leaves with `links` between them, which will have `uplinks` once there are spines."""
    return Clos((LeafGroup((Run(Series.LEAF, 1, range(2)),)),), links, group_spines=uplinks)


def two_tiers(leaves: Leaves, uplinks: int, radix: int) -> Clos | None:
    spines = fewest(count(leaves), uplinks, radix, step=2)
    if spines is None:
        return None
    return Clos((LeafGroup(leaves, Run(Series.SPINE, 1, range(spines))),), uplinks, uplinks)


def three_tiers(
    network: str, groups: Sequence[Leaves], uplinks: int, radix: int, spine_uplinks: int = 0
) -> Clos:
    """Groups of up to half a spine's ports; by default a spine has as many links up as down."""
    half = radix // 2
    full = uplinks
    spine_uplinks = spine_uplinks or half
    seen: Counter[Series] = Counter()
    bases: dict[int, int] = {}
    sized: list[LeafGroup] = []
    for leaves in groups:
        pod = leaves[0].pod
        series = Series.SPINE if pod else Series.SHARED_SPINE
        # The first group keeps every spine that two tiers may have had.
        spines = fewest(count(leaves), uplinks, half, step=2) if sized else full
        assert spines is not None
        first = seen[series] * full
        seen[series] += 1
        run = Run(series, pod, range(first, first + spines), bases.setdefault(pod, first))
        sized.append(LeafGroup(leaves, run))

    widths = Counter(len(group.spines.numbers) for group in sized if group.spines)
    cores = []
    for j in range(full):
        spines_below = sum(groups for width, groups in widths.items() if j < width)
        needed = fewest(spines_below, spine_uplinks, radix, step=1)
        if needed is None:
            raise DoesNotFitError(f"{network} would need more than three tiers")
        cores.append(Run(Series.CORE, 0, range(j, needed * full, full)))
    return Clos(tuple(sized), uplinks, full, spine_uplinks, tuple(cores))
