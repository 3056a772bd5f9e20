"""One kind of traffic as a graph, and what it gets with any one part of that graph lost."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

from aifactory_iac.checks.proofs import max_flow
from aifactory_iac.checks.proofs.colour_refinement import Cells
from aifactory_iac.checks.proofs.links import Links, height, tier
from aifactory_iac.checks.proofs.traffic import Ends, Side, Traffic
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Cable, Device, Purpose

Part = Device | Cable


class EndpointClass(NamedTuple):
    """Ends that are cabled alike to the same switches, as one vertex."""

    ends: Ends
    members: list[Hashable]
    switches: frozenset[str]
    stands_for: int
    """The first of such ends is a class of its own, and its cables are lost in the place of all."""
    weight: int
    """The shares of the bandwidth that each takes."""

    def names(self) -> list[str]:
        return [self.ends.name(member) for member in self.members]


class Outcome(NamedTuple):
    cut_off: list[EndpointClass]
    total_gbps: int
    gbps_per_gpu: Fraction
    """What every GPU that is not cut off can have at the same time."""


class Loss(NamedTuple):
    kind: str
    part: Part
    alike: int
    """How many parts it stands for."""


class Graph:
    def __init__(self, links: Links, traffic: Traffic, of_interest: Part | None = None) -> None:
        """A server's cable can be lost if `losses` names it, or if it is `of_interest`."""
        self.traffic, self._links = traffic, links
        self._number = number = {switch.name: n for n, switch in enumerate(traffic.switches)}
        self._neighbours = [own.copy() for own in links.among(tuple(number))]
        self._heights = [height(switch) for switch in traffic.switches]
        self._top = max(self._heights, default=0)
        self._classes: dict[int, EndpointClass] = {}
        self._end_of: dict[Cable, int] = {}
        self._alone = [links.has_drained_partner(switch) for switch in traffic.switches]
        colours: list[Hashable] = [
            (switch.network, switch.plane, tier(switch), is_alone)
            for switch, is_alone in zip(traffic.switches, self._alone, strict=True)
        ]
        for ends in traffic.ends:
            colours += self._add(ends, of_interest)
        speeds = (tuple(sorted(neighbours.values())) for neighbours in self._neighbours)
        self._cells = Cells(self._neighbours, zip(colours, speeds, strict=True))
        # A switch and its cables are lost one after the other.
        self._singling_out = lru_cache(4)(self._cells.singling_out)
        self._lost_switches: dict[int, Outcome] = {}

    def _add(self, ends: Ends, of_interest: Part | None) -> Iterator[Hashable]:
        """Adds their vertices, and yields the colour of each."""
        for all_legs, weight, members in ends.alike:
            legs = [(switch, gbps) for switch, gbps in all_legs if switch in self._number]
            if of_interest:
                members = sorted(members, key=lambda end: of_interest not in ends.cables[end])
            self._end_of |= dict.fromkeys(ends.cables[members[0]], len(self._heights))
            switches = frozenset(switch for switch, _ in legs)
            for like_ends, stands_for in ((members[:1], len(members)), (members[1:], 0)):
                if like_ends:
                    self._join(EndpointClass(ends, like_ends, switches, stands_for, weight), legs)
                    yield ends.noun, ends.side, len(like_ends), stands_for, len(legs), weight

    def _join(self, like_ends: EndpointClass, legs: list[tuple[str, int]]) -> None:
        vertex, own = len(self._heights), dict[int, int]()
        for name, gbps in legs:
            switch = self._number[name]
            own[switch] = own.get(switch, 0) + gbps * len(like_ends.members)
            self._neighbours[switch][vertex] = own[switch]
        self._classes[vertex] = like_ends
        self._neighbours.append(own)
        self._heights.append(0)

    def losses(self) -> Iterator[Loss]:
        """One switch or cable of each sort that the graph has."""
        for vertex, size in sorted((min(cell), len(cell)) for cell in self._cells.members):
            if like_ends := self._classes.get(vertex):
                cables = like_ends.ends.cables[like_ends.members[0]] if like_ends.stands_for else []
                size *= like_ends.stands_for
            else:
                switch = self.traffic.switches[vertex]
                yield Loss(f"{switch.network} {tier(switch)}", switch, size)
                own = self._links.plan.cables_of[switch.name]
                cables = [cable for cable in own if cable.purpose is Purpose.FABRIC]
            yield from self._cable_losses(vertex, cables, size)

    def _cable_losses(self, vertex: int, cables: list[Cable], alike: int) -> Iterator[Loss]:
        sorts: dict[Hashable, list[Cable]] = defaultdict(list)
        for cable in cables:
            if ends := self.vertices_of(cable):
                far = sum(ends) - vertex
                if self._heights[far] >= self._heights[vertex]:
                    sort = self._cells.cell_of[far], self._neighbours[vertex][far], cable.gbps
                    sorts[sort].append(cable)
        for like in sorts.values():
            cable, count = like[0], alike * len(like)
            if like_ends := self._classes.get(vertex):
                yield Loss(f"{like_ends.ends.noun} cable", cable, count)
                continue
            a, b = (self._cells.cell_of[end] for end in self.vertices_of(cable))
            lower, upper = (self._links.plan.device[n] for n in (cable.a_device, cable.b_device))
            # A link within a pair is met from both of its ends.
            if a == b or lower is self.traffic.switches[vertex]:
                kind = f"{cable.network} {lower.role}-{upper.role} cable"
                yield Loss(kind, cable, count // 2 if a == b else count)

    def vertices_of(self, part: Part) -> tuple[int, ...]:
        """A switch's, or those at both ends of a cable. None if the traffic does not use it."""
        if isinstance(part, Device):
            return (self._number[part.name],) if part.name in self._number else ()
        if part in self._links.shut:
            return ()
        a, b = self._number.get(part.a_device), self._number.get(part.b_device)
        if part.purpose is not Purpose.FABRIC:
            a, b = self._end_of.get(part), a if part.purpose is Purpose.UPLINK else b
        return () if a is None or b is None else (a, b)

    @cached_property
    def intact(self) -> Outcome:
        return self._outcome(self._cells, self._cells.gbps)

    def bottleneck(self, *, when_fair: bool) -> list[str]:
        """The kinds of cable that hold back each sender's rate, or else only their total."""
        cells = self._cells
        firsts = [next(iter(members)) for members in cells.members]
        arcs, senders = self._arcs(firsts, cells.gbps, -1), {}
        for cell, vertex in enumerate(firsts):
            if not (like_ends := self._classes.get(vertex)):
                continue
            if like_ends.ends.side is Side.RECEIVER:
                arcs[_down(cell)] = {max_flow.SINK: max_flow.UNLIMITED}
            elif like_ends.ends.side is Side.SENDER:
                count = len(like_ends.members) * len(cells.members[cell])
                senders[_up(cell)] = like_ends.weight * count
        just_more = self.intact.gbps_per_gpu * self.traffic.gpus + Fraction(1, 1000)
        rate = just_more if when_fair else Fraction(max_flow.UNLIMITED)
        # An arc into the sink stands for the links within a pair.
        kinds = (
            self._cable_kind(firsts[tail // 2], firsts[(tail if head < 0 else head) // 2])
            for tail, head in max_flow.narrowest(arcs, senders, rate)
        )
        return list(dict.fromkeys(kinds))

    def _cable_kind(self, *vertices: int) -> str:
        lower, upper = sorted(vertices, key=self._heights.__getitem__)
        if like_ends := self._classes.get(lower):
            return f"{like_ends.ends.noun} cables"
        return f"{self.traffic.switches[lower].role}-{self.traffic.switches[upper].role} cables"

    def without(self, part: Part) -> Outcome:
        vertices = self.vertices_of(part)
        if isinstance(part, Device):
            return self._without_switch(*vertices)
        lower, upper = sorted(vertices, key=self._heights.__getitem__)
        # `losses` names the first switch of each cell anyway, so asking of that one costs nothing.
        if all(map(self._is_spare, (min(self._cells.members[self._cells.cell_of[upper]]), upper))):
            return self.intact
        cells = self._singling_out(lower).singling_out(upper)
        gbps, a, b = cells.gbps.copy(), cells.cell_of[lower], cells.cell_of[upper]
        for one, other in ((a, b), (b, a)):
            gbps[one] = gbps[one] | {other: gbps[one][other] - part.gbps}
        return self._outcome(cells, gbps)

    def _without_switch(self, vertex: int) -> Outcome:
        if vertex not in self._lost_switches:
            cells = self._singling_out(vertex)
            self._lost_switches[vertex] = self._outcome(cells, cells.gbps, cells.cell_of[vertex])
        return self._lost_switches[vertex]

    def _is_spare(self, switch: int) -> bool:
        """Whether its loss changes nothing. Then that of one of its cables cannot either.

        In a pair it can, since no traffic has to get across to a leaf that is gone.
        """
        return not self._is_pair_of_rails and self._without_switch(switch) == self.intact

    def _outcome(self, cells: Cells, gbps: list[dict[int, int]], lost: int = -1) -> Outcome:
        firsts = [next(iter(members)) for members in cells.members]
        classes = {cell: self._classes[v] for cell, v in enumerate(firsts) if v in self._classes}
        arcs = self._arcs(firsts, gbps, lost)
        receivers = {
            cell for cell, like_ends in classes.items() if like_ends.ends.side is Side.RECEIVER
        }
        arcs |= {_down(cell): {max_flow.SINK: max_flow.UNLIMITED} for cell in receivers}

        # Every way can be gone backward, so whoever hears the destinations also reaches them.
        last = (vertex for vertex, heads in arcs.items() if heads.get(max_flow.SINK))
        hearing = max_flow.reached(arcs, map(_other_way, last))
        connected = {cell for cell in classes.keys() - receivers if _down(cell) in hearing}
        called = max_flow.reached(arcs, map(_up, connected))
        connected |= {cell for cell in receivers if _down(cell) in called}
        cut_off = sorted(v for cell in classes.keys() - connected for v in cells.members[cell])

        senders = {
            _up(cell): classes[cell].weight * len(classes[cell].members) * len(cells.members[cell])
            for cell in connected
            if classes[cell].ends.side is Side.SENDER
        }
        on_a_way = {max_flow.SINK, *(called.keys() & map(_other_way, hearing))} if senders else ()
        total, rate = max_flow.total_and_fair_rate(max_flow.within(arcs, on_a_way), senders)
        return Outcome(
            [self._classes[v] for v in cut_off], total, rate and rate / self.traffic.gpus
        )

    def _arcs(
        self, firsts: list[int], gbps: list[dict[int, int]], lost: int
    ) -> dict[int, dict[int, int]]:
        """Traffic climbs, turns once, and descends. So each cell has a vertex for either way."""
        arcs: dict[int, dict[int, int]] = {}
        heights = [self._heights[vertex] for vertex in firsts]
        to_the_top = all(ends.side is not Side.RECEIVER for ends in self.traffic.ends)
        for cell, own in enumerate(heights):
            if cell == lost:
                continue
            up = arcs[_up(cell)] = {_down(cell): max_flow.UNLIMITED} if own else {}
            down = arcs[_down(cell)] = {}
            for other, speed in gbps[cell].items():
                if heights[other] < own:
                    down[_down(other)] = speed
                elif heights[other] > own:
                    up[_up(other)] = speed
                elif other != cell:
                    up[_down(other)] = speed
            if to_the_top and own == self._top:
                partners = {c: speed for c, speed in gbps[cell].items() if heights[c] == own}
                # A pair's rails are each on one leaf, and must get across to the other.
                is_alone = lost in partners or (own and self._alone[firsts[cell]])
                crosses = self._is_pair_of_rails and not is_alone
                up[max_flow.SINK] = sum(partners.values()) if crosses else max_flow.UNLIMITED
        return arcs

    @cached_property
    def _is_pair_of_rails(self) -> bool:
        roles = {switch.role for switch in self.traffic.switches}
        return bool(self.traffic.rails_of) and roles == {Role.LEAF}


def _up(cell: int) -> int:
    return 2 * cell


def _down(cell: int) -> int:
    return 2 * cell + 1


def _other_way(vertex: int) -> int:
    return vertex ^ 1


def head_count(classes: list[EndpointClass]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for like_ends in classes:
        counts[like_ends.ends.noun] += len(like_ends.members)
    return counts
