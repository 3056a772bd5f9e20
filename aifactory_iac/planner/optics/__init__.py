"""The plan's links as lengths of fibre and copper, with the parts at their ends."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cache, cached_property, partial
from operator import itemgetter
from typing import NamedTuple

from aifactory_iac.catalog import Parts
from aifactory_iac.plan import Cable, FullSize, Purpose
from aifactory_iac.plan.cabling import End, Medium, Part, Run, TooLong, Use
from aifactory_iac.plan.records import Today
from aifactory_iac.planner.optics.lengths import Lengths, Link, from_head
from aifactory_iac.planner.optics.parts import Cage, Cut, Optic
from aifactory_iac.site import Site

_SERVER_LINKS = ("at servers", "facing servers", "servers to switches")
_USES = {
    Purpose.RAIL: _SERVER_LINKS,
    Purpose.SERVER: _SERVER_LINKS,
    Purpose.FABRIC: ("between switches",) * 3,
    Purpose.TRACKING: ("between switches",) * 3,
    Purpose.UPLINK: ("facing routers", "at routers", "switches to routers"),
    Purpose.MANAGEMENT: ("management",) * 3,
}
"""Of the transceivers at end `a`, of those at end `b`, and of what is between."""


class Socket(NamedTuple):
    """Where one end of a link plugs in."""

    optic: Optic
    name: tuple[str, str]
    """As `device:cage/socket`."""
    leg: int
    longest_m: int
    """Of its cage's links: the splitters of one transceiver are equally long."""
    breakout: Cut | None

    @property
    def takes_splitter(self) -> bool:
        return self.optic.legs > 1 and not self.breakout

    @property
    def end(self) -> End:
        return End(self.optic.part, self.breakout.part if self.breakout else None)


class Runs:
    def __init__(self, lengths: Lengths) -> None:
        self.lengths = lengths
        self.optic = cache(Cage.optic)
        self._cord, self._breakout = (
            cache(lengths.parts_list.cord),
            cache(lengths.parts_list.breakout),
        )

    def run(self, link: Link) -> Run:
        if self.lengths.media[link[0]] is Medium.DIRECT_ATTACH:
            return self._direct(link)
        metres, (a, b) = link[4], self.sockets(link)
        reach = min(a.optic.reach_m, b.optic.reach_m)
        if b.takes_splitter or a.takes_splitter:
            head = b if b.takes_splitter else a
            cut, piece, leg = self._splitter(head, head.longest_m, reach), head.name, head.leg
        else:
            connector = (b.breakout or b.optic).connector
            cut, piece, leg = self._cord(b.optic.medium, connector, 1, metres, reach), None, 0
        quantity = max(a.optic.fibres, b.optic.fibres)
        return Run(metres, b.optic.medium, *cut, a.end, b.end, quantity, piece, leg)

    def sockets(self, link: Link) -> tuple[Socket, Socket]:
        a_number, b_number, _, _, _, cable = link
        a = self._socket(a_number, cable.a_device, cable.a_port, cable.gbps)
        b = self._socket(b_number, cable.b_device, cable.b_port, cable.gbps)
        if a.takes_splitter and b.takes_splitter:
            # The splitter of end `b` goes the way, and meets a short one at end `a`.
            a = a._replace(breakout=self._splitter(a, 1, a.optic.reach_m))
        return a, b

    def _socket(self, number: int, device: str, port: str, gbps: int) -> Socket:
        place, cage, lane = self.lengths.seat(device, port, gbps)
        longest = self.lengths.longest[number]
        optic = self.optic(cage, self.lengths.media[number], longest)
        socket, leg = divmod(lane, optic.legs)
        breakout = self._breakout(optic) if optic.legs > 1 else None
        return Socket(optic, (device, f"{place}/{socket + 1}"), leg + 1, longest, breakout)

    def _splitter(self, head: Socket, metres: int, reach_m: int) -> Cut:
        optic = head.optic
        return self._cord(optic.medium, optic.connector, optic.legs, metres, reach_m)

    def _direct(self, link: Link) -> Run:
        head, _, _, _, metres, cable = from_head(link)
        ends = (cable.a_device, cable.a_port), (cable.b_device, cable.b_port)
        device, port = ends[head != link[0]]
        place, _, lane = self.lengths.seat(device, port, cable.gbps)
        cut = self.lengths.direct[head]
        return Run(metres, Medium.DIRECT_ATTACH, *cut, piece=(device, str(place)), leg=lane + 1)


def count_parts(runs: Runs) -> Counter[Use]:
    counts: Counter[Use] = Counter()
    # A cage may have links of two purposes, such as a node's and UFM's.
    filled = bytearray(len(runs.lengths.media))
    for (network, purpose), links in runs.lengths.links.items():
        found = (
            _transceivers(runs, map(itemgetter(0, 2), links), filled),
            _transceivers(runs, map(itemgetter(1, 3), links), filled),
            _cables(runs, links),
        )
        for use, parts in zip(_USES[purpose], found, strict=True):
            for part, count in parts:
                counts[Use(network, use, part)] += count
    return counts


def _transceivers(
    runs: Runs, ends: Iterable[tuple[int, Cage]], filled: bytearray
) -> Iterator[tuple[Part, int]]:
    media, longest = runs.lengths.media, runs.lengths.longest
    cages = []
    for number, cage in ends:
        if not filled[number]:
            filled[number] = True
            cages.append((cage, media[number], longest[number]))
    for (cage, medium, metres), count in Counter(cages).items():
        if medium is not Medium.DIRECT_ATTACH and (part := runs.optic(cage, medium, metres).part):
            yield part, count


def _cables(runs: Runs, links: list[Link]) -> Iterator[tuple[Part, int]]:
    """Links with a cable of their own are fitted once for all that are alike."""
    media = runs.lengths.media
    alike: dict[Hashable, list[Link]] = defaultdict(list)
    shared: dict[tuple[str, str], Part] = {}
    for link in links:
        a, _, a_cage, b_cage, metres, _ = link
        if metres > a_cage.shares_to_m and metres > b_cage.shares_to_m:
            alike[a_cage, b_cage, metres, media[a]].append(link)
            continue
        run = runs.run(link)
        if run.piece:
            shared[run.piece] = run.cable
        else:
            yield run.cable, run.quantity
        if run.a.breakout or run.b.breakout:
            shared |= {end.name: end.breakout.part for end in runs.sockets(link) if end.breakout}
    yield from Counter(shared.values()).items()
    for same in alike.values():
        run = runs.run(same[0])
        yield run.cable, run.quantity * len(same)


class Optics:
    """The plan's `Cabling`."""

    def __init__(self, site: Site, parts: Parts, full_size: FullSize, today: Today) -> None:
        self._measure = partial(Lengths, site, parts, full_size, today)

    @cached_property
    def _runs(self) -> Runs:
        return Runs(self._measure())

    def run_of(self, cable: Cable) -> Run:
        return self._runs.run(*self._runs.lengths.measure([cable]))

    @cached_property
    def parts(self) -> Mapping[Use, int]:
        return count_parts(self._runs)

    def too_long(self) -> Iterator[TooLong]:
        for links in self._runs.lengths.links.values():
            for _, _, a_cage, b_cage, metres, cable in links:
                if metres > a_cage.reach_m or metres > b_cage.reach_m:
                    cage = min(a_cage, b_cage, key=lambda cage: cage.reach_m)
                    yield TooLong(cable, metres, cage.connector, cage.reach_m)
