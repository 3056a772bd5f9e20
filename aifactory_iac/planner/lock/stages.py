"""The moves between switches, in stages that leave each leaf most of its uplinks.

A stage drains whole columns: the spines that have one place in their groups, and their cores. Every
path of a leaf stays within one column, so the others carry on as they were.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from fractions import Fraction
from math import floor

from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Cable, Purpose
from aifactory_iac.plan.moves import Stage
from aifactory_iac.planner.lock.recabling import Recabling

_MOST_DRAINED = Fraction(1, 4)


class Stages:
    def __init__(
        self, work: Recabling, kept: list[Cable], leaving: list[Cable], coming: list[Cable]
    ) -> None:
        self._work, self._kept, self._coming = work, kept, coming
        self._leaving: dict[Hashable, list[Cable]] = defaultdict(list)
        for cable in leaving:
            self._leaving[self._column(cable)].append(cable)
        self._columns: list[list[Hashable]] = []
        self.stages: list[Stage] = []
        waiting, links = list(self._leaving), [*kept, *leaving]
        while waiting:
            self._add_stage(waiting, links)
            waiting = [column for column in waiting if column not in self._columns[-1]]
            links = self.after(len(self.stages)) if waiting else []

    def _column(self, cable: Cable) -> Hashable:
        """A link to a leaf cannot be drained with a switch, so it is just unplugged."""
        upper, fabric = self._work.device[cable.b_device], self._work.fabric_of(cable.b_device)
        if upper.role is not Role.LEAF:
            return fabric.id, upper.number % fabric.clos.group_spines
        return cable if cable.network is fabric.id.network else upper.name

    def _drained(self, column: Hashable) -> Iterator[str]:
        for cable in self._leaving[column]:
            upper = self._work.device[cable.b_device]
            if (
                upper.role is not Role.LEAF
                and upper.fabric
                and upper.fabric.network is cable.network
            ):
                yield upper.name

    def _add_stage(self, waiting: list[Hashable], links: Iterable[Cable]) -> None:
        device, unplugged = self._work.device, {c for own in waiting for c in self._leaving[own]}
        drained = {column for column in waiting if any(self._drained(column))}
        uplinks, network_of = Counter[str](), {}
        lost: dict[Hashable, Counter[str]] = defaultdict(Counter)
        for cable in links:
            if cable.purpose is Purpose.FABRIC and device[cable.a_device].role is Role.LEAF:
                column = self._column(cable)
                for leaf in (cable.a_device, *([cable.b_device] if column is cable else ())):
                    uplinks[leaf] += 1
                    network_of[leaf] = cable.network
                    lost[column][leaf] += column in drained or cable in unplugged
        columns, out = [], Counter[str]()
        for column in waiting:
            own = +lost[column]
            if all(not out[s] or out[s] + n <= uplinks[s] * _MOST_DRAINED for s, n in own.items()):
                columns.append(column)
                out.update(own)
        left: dict[str, int] = {}
        for leaf, links_out in out.items():
            percent = floor(100 * (1 - Fraction(links_out, uplinks[leaf])))
            left[str(network_of[leaf])] = min(percent, left.get(network_of[leaf], percent))
        drain = sorted({switch for column in columns for switch in self._drained(column)})
        self._columns.append(columns)
        self.stages.append(Stage(sum(len(self._leaving[c]) for c in columns), tuple(drain), left))

    def after(self, stages: int) -> list[Cable]:
        """The links once so many are done. A new one comes as soon as its ports are free."""
        done = {column for own in self._columns[:stages] for column in own}
        staying = [c for column, own in self._leaving.items() if column not in done for c in own]
        if not staying:
            return [*self._kept, *self._coming]
        busy = {end for cable in staying for end in (cable.a_end, cable.b_end)}
        ready = [c for c in self._coming if c.a_end not in busy and c.b_end not in busy]
        links = [*self._kept, *staying]
        reached = self._reached([*links, *ready])
        return [*links, *(cable for cable in ready if cable.a_device in reached)]

    def _reached(self, links: Iterable[Cable]) -> set[str]:
        """Spines and cores that no leaf leads to yet can wait."""
        neighbours = defaultdict(set)
        for cable in links:
            neighbours[cable.a_device].add(cable.b_device)
            neighbours[cable.b_device].add(cable.a_device)
        reached = {name for name in neighbours if self._work.device[name].role is Role.LEAF}
        front = reached
        while front := set().union(*(neighbours[name] for name in front)) - reached:
            reached |= front
        return reached
