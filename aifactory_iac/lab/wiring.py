"""The lab's cables: where they are plugged, and which of them are pulled."""

import time
from collections import Counter

from aifactory_iac.lab.renames import Names
from aifactory_iac.plan import Plan

Port = tuple[str, str]


class Wiring:
    def __init__(self, plan: Plan) -> None:
        self.unplugged: set[Port] = set()
        self.far_end: dict[Port, Port] = {}
        self.transitions: Counter[Port] = Counter()
        """How often each port's cable went out or in."""
        self._swaps: list[tuple[Port, Port]] = []
        self._laid_at = time.monotonic()
        self._touched_at: dict[Port, float] = {}
        self.lay(plan)

    def lay(self, plan: Plan) -> None:
        """Plugs that were swapped stay so."""
        self.plan = plan
        one_way = {(c.a_device, c.a_port): (c.b_device, c.b_port) for c in plan.cables}
        self._planned = one_way | {b: a for a, b in one_way.items()}
        self.far_end = dict(self._planned)
        self._swaps = [pair for pair in self._swaps if self.far_end.keys() >= set(pair)]
        for pair in self._swaps:
            self._exchange(*pair)

    def rename(self, names: Names) -> None:
        """Before `lay`, so that what was done to a cable stays with it."""

        def renamed(port: Port) -> Port:
            return names.get(port[0], port[0]), port[1]

        self.unplugged = set(map(renamed, self.unplugged))
        self.transitions = Counter({renamed(port): n for port, n in self.transitions.items()})
        self._swaps = [(renamed(one), renamed(other)) for one, other in self._swaps]
        self._touched_at = {renamed(port): when for port, when in self._touched_at.items()}

    def carries(self, port: Port) -> bool:
        return port in self.far_end and self.unplugged.isdisjoint((port, self.far_end[port]))

    def plugged_at(self, port: Port) -> float:
        return self._touched_at.get(port, self._laid_at)

    def miswired(self) -> list[tuple[Port, Port]]:
        return sorted((a, b) for a, b in self.far_end.items() if a < b and b != self._planned[a])

    def set_pulled(self, port: Port, pulled: bool) -> None:
        if self.carries(port) == pulled:
            self._touch(port)
        self.unplugged -= {port, self.far_end[port]}
        self.unplugged |= {port} if pulled else set()

    def swap(self, one: Port, other: Port) -> None:
        """Each of the two ports gets the plug that was in the other."""
        for port in (one, other):
            self._touch(port, times=2)
        self._swaps.append((one, other))
        self._exchange(one, other)

    def _exchange(self, one: Port, other: Port) -> None:
        first, second = self.far_end[one], self.far_end[other]
        if first != other:
            self.far_end |= {one: second, second: one, other: first, first: other}

    def _touch(self, port: Port, times: int = 1) -> None:
        for end in (port, self.far_end[port]):
            self.transitions[end] += times
            self._touched_at[end] = time.monotonic()
