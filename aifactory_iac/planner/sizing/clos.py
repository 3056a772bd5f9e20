"""The rules that size any Clos fabric: a pair, two tiers or three."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from sys import maxsize

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.common.networks import Network
from aifactory_iac.planner.shape import Clos, DoesNotFitError, LeafGroup, Run, Series
from aifactory_iac.site.spec import SiteSpec

Leaves = tuple[Run, ...]


def count(runs: Iterable[Run]) -> int:
    return sum(len(run.numbers) for run in runs)


def runs_by_pod(switches: int, per_pod: int, pods: Iterable[int]) -> Leaves:
    return tuple(
        Run(Series.LEAF, pod, range(base, min(base + per_pod, switches)), base)
        for pod, base in zip(pods, range(0, switches, per_pod), strict=False)
    )


def fewest(below: int, uplinks: int, ports: int, *, step: int, built: int = 0) -> int | None:
    """The fewest switches, a multiple of `step`, that divide `uplinks` and hold all the links."""
    for switches in range(step, uplinks + 1, step):
        holds = below * uplinks <= switches * ports
        if uplinks % switches == 0 and holds and switches >= min(built, uplinks):
            return switches
    return None


@dataclass(frozen=True, slots=True)
class Rule:
    network: str
    uplinks: int
    """Of a leaf."""
    spine: SwitchModel
    gbps: int
    most_in_a_group: int = maxsize
    is_non_blocking: bool = False
    """A group with fewer spines reaches fewer cores, so a part-filled one has them all."""
    pod: int = 1
    """That of a pair, and of the spines of two tiers."""
    built_spines: int = 0
    built_cores: frozenset[int] = frozenset()
    """A fabric keeps them when it loses the leaves of a retired compute group."""

    @property
    def half(self) -> int:
        return self.spine.half_radix(self.gbps)

    @property
    def group_leaves(self) -> int:
        """In three tiers, the leaves that share spines."""
        return min(self.most_in_a_group, self.half)

    @property
    def group_spines(self) -> int:
        return self._spines_for(self.group_leaves)

    def pair(self, links: int) -> Clos:
        return Clos((LeafGroup((Run(Series.LEAF, self.pod, range(2)),)),), links, self.group_spines)

    def two_tiers(self, leaves: Leaves, spine_ports: int | None = None) -> Clos | None:
        ports = self.spine.radix(self.gbps) if spine_ports is None else spine_ports
        spines = fewest(count(leaves), self.uplinks, ports, step=2, built=self.built_spines)
        if spines is None or self.built_cores:
            return None
        group = LeafGroup(leaves, Run(Series.SPINE, self.pod, range(spines)))
        return Clos((group,), self.uplinks, self.group_spines)

    def three_tiers(self, groups: Sequence[Leaves], spine_uplinks: int = 0) -> Clos:
        """By default a spine has as many links up as a full group gives it down."""
        full = self.group_spines
        spine_uplinks = spine_uplinks or self.group_leaves * self.uplinks // full
        seen: Counter[Series] = Counter()
        bases: dict[int, int] = {}
        sized: list[LeafGroup] = []
        for leaves in groups:
            pod = leaves[0].pod
            series = Series.SPINE if pod else Series.SHARED_SPINE
            # The first group keeps every spine that two tiers may have had.
            spines = full if self.is_non_blocking or not sized else self._spines_for(count(leaves))
            first = seen[series] * full
            seen[series] += 1
            run = Run(series, pod, range(first, first + spines), bases.setdefault(pod, first))
            sized.append(LeafGroup(leaves, run))

        widths = Counter(len(group.spines.numbers) for group in sized if group.spines)
        cores = []
        for j in range(full):
            spines_below = sum(groups for width, groups in widths.items() if j < width)
            ports, built = self.spine.radix(self.gbps), sum(n % full == j for n in self.built_cores)
            needed = fewest(spines_below, spine_uplinks, ports, step=1, built=built)
            if needed is None:
                raise DoesNotFitError(f"{self.network} would need more than three tiers")
            cores.append(Run(Series.CORE, 0, range(j, needed * full, full)))
        return Clos(tuple(sized), self.uplinks, full, spine_uplinks, tuple(cores))

    def grouped(self, leaves: Iterable[Run]) -> list[Leaves]:
        """The leaves in order, a full group at a time."""
        groups: list[list[Run]] = []
        size, room = self.group_leaves, 0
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

    def _spines_for(self, leaves: int) -> int:
        spines = fewest(leaves, self.uplinks, self.half, step=2)
        assert spines is not None, "one spine an uplink holds half a spine's ports of leaves"
        return spines


def shared_rule(
    spec: SiteSpec, network: Network, uplinks: int, spine: SwitchModel, gbps: int
) -> Rule:
    spines, cores = spec.built.spines[network], spec.built.cores.get(network, frozenset())
    name = "OOB" if network is Network.OOB else network
    return Rule(name, uplinks, spine, gbps, built_spines=spines, built_cores=cores)
