"""The plan's links as lengths of fibre and copper, with the parts at their ends."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cache, cached_property, partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from aifactory_iac.catalog import Parts
from aifactory_iac.plan import Cable, FullSize, Purpose
from aifactory_iac.plan.cabling import End, Medium, Part, Run, TooLong, Use
from aifactory_iac.plan.records import Today
from aifactory_iac.planner.optics.lengths import Head, Lengths, Link, from_head
from aifactory_iac.planner.optics.parts import Cage, Cut, Optic, joint_for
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
    coupler: Part | None = None

    @property
    def takes_splitter(self) -> bool:
        return self.optic.legs > 1 and not self.breakout

    @property
    def end(self) -> End:
        return End(self.optic.part, self.breakout.part if self.breakout else None, self.coupler)


class Runs:
    def __init__(self, lengths: Lengths) -> None:
        self.lengths = lengths
        self.optic, self._joint = cache(Cage.optic), cache(joint_for)
        self._cord, self._breakout = (
            cache(lengths.parts_list.cord),
            cache(lengths.parts_list.breakout),
        )

    def run(self, link: Link) -> Run:
        if self.lengths.media[link[0]] is Medium.DIRECT_ATTACH:
            return self._direct(link)
        if active := self.lengths.active.get(link[0]):
            return Run(link[4], Medium.ACTIVE_OPTICAL, *active)
        metres, (a, b) = link[4], self.sockets(link)
        reach = min(a.optic.reach_m, b.optic.reach_m)
        if link[1] in self.lengths.straight:
            cut = self._cord(b.optic.medium, b.optic.connector, 1, metres, reach)
            return Run(metres, b.optic.medium, *cut, a.end, b.end, piece=b.name, leg=b.leg)
        if b.takes_splitter or a.takes_splitter:
            head = b if b.takes_splitter else a
            optic, piece, leg = head.optic, head.name, head.leg
            cut = self._cord(optic.medium, optic.connector, optic.legs, head.longest_m, reach)
        else:
            connector = (b.breakout or b.optic).connector
            cut, piece, leg = self._cord(b.optic.medium, connector, 1, metres, reach), None, 0
        quantity = max(a.optic.fibres, b.optic.fibres)
        return Run(metres, b.optic.medium, *cut, a.end, b.end, quantity, piece, leg)

    def sockets(self, link: Link) -> tuple[Socket, Socket]:
        a_number, b_number, _, _, _, cable = link
        a = self._socket(a_number, cable.a_device, cable.a_port, cable.gbps)
        b = self._socket(b_number, cable.b_device, cable.b_port, cable.gbps)
        if b_number in self.lengths.straight:
            return a._replace(breakout=None), b._replace(breakout=None)
        if a.takes_splitter and b.takes_splitter:
            # The splitter of end `b` goes the way, and meets a short one at end `a`.
            short, coupler = self._joint(a.optic)
            a = a._replace(breakout=short, coupler=coupler)
        return a, b

    def _socket(self, number: int, device: str, port: str, gbps: int) -> Socket:
        place, cage, lane = self.lengths.seat(device, port, gbps)
        longest = self.lengths.longest[number]
        optic = self.optic(cage, self.lengths.media[number], longest)
        socket, leg = divmod(lane, optic.legs)
        breakout = self._breakout(optic) if optic.legs > 1 else None
        return Socket(optic, (device, f"{place}/{socket + 1}"), leg + 1, longest, breakout)

    def _direct(self, link: Link) -> Run:
        head, _, _, _, metres, cable = from_head(link)
        ends = (cable.a_device, cable.a_port), (cable.b_device, cable.b_port)
        device, port = ends[head != link[0]]
        place, _, lane = self.lengths.seat(device, port, cable.gbps)
        cut = self.lengths.direct[head]
        return Run(metres, Medium.DIRECT_ATTACH, *cut, piece=(device, str(place)), leg=lane + 1)


def count_parts(runs: Runs, share_of: Mapping[str, str]) -> Counter[tuple[str, Use]]:
    counts: Counter[tuple[str, Use]] = Counter()
    # A cage or a splitter may have links of two purposes or shares, such as a node's and UFM's.
    filled, split = bytearray(len(runs.lengths.media)), set[Head]()
    for (network, purpose), of_purpose in runs.lengths.links.items():
        for share, links in _by_share(of_purpose, share_of).items():
            found = (
                _transceivers(runs, map(itemgetter(0, 2), links), filled),
                _transceivers(runs, map(itemgetter(1, 3), links), filled),
                _cables(runs, links, split),
            )
            for use, parts in zip(_USES[purpose], found, strict=True):
                for part, count in parts:
                    counts[share, Use(network, use, part)] += count
    return counts


def _by_share(links: list[Link], share_of: Mapping[str, str]) -> dict[str, list[Link]]:
    shares: dict[str, list[Link]] = defaultdict(list)
    start, devices = 0, [link[5].a_device for link in links]
    # Links of one share come in long runs, which are moved whole.
    for share, run in groupby(map(share_of.__getitem__, devices)):
        end = start + len(list(run))
        shares[share] += links[start:end]
        start = end
    return shares


def _transceivers(
    runs: Runs, ends: Iterable[tuple[int, Cage]], filled: bytearray
) -> Iterator[tuple[Part, int]]:
    media, longest = runs.lengths.media, runs.lengths.longest
    for cage, alike in groupby(ends, key=itemgetter(1)):
        lengths: dict[Medium, list[int]] = defaultdict(list)
        for number, _ in alike:
            if not filled[number]:
                filled[number] = True
                lengths[media[number]].append(longest[number])
        lengths.pop(Medium.DIRECT_ATTACH, None)
        lengths.pop(Medium.ACTIVE_OPTICAL, None)
        for medium, own in lengths.items():
            for metres, count in Counter(own).items():
                if part := runs.optic(cage, medium, metres).part:
                    yield part, count


def _cables(runs: Runs, links: list[Link], split: set[Head]) -> Iterator[tuple[Part, int]]:
    """Links that are alike are fitted once."""
    media, longest, straight = runs.lengths.media, runs.lengths.longest, runs.lengths.straight
    alike: dict[Hashable, list[Link]] = defaultdict(list)
    for link in links:
        a, b, a_cage, b_cage, metres, _ = link
        if metres > a_cage.shares_to_m and metres > b_cage.shares_to_m:
            alike[a_cage, b_cage, metres, media[a]].append(link)
        else:
            cages = a_cage, b_cage, longest[a], longest[b], b in straight
            alike[cages, metres, media[a]].append(link)
    shared: dict[Head, Part] = {}
    for same in alike.values():
        run = runs.run(same[0])
        if not run.piece:
            yield run.cable, run.quantity * len(same)
        if run.a.coupler:
            yield run.a.coupler, len(same)
        shared.update(_shared_cables(runs, run, same))
    yield from Counter(part for head, part in shared.items() if head not in split).items()
    split.update(shared)


def _shared_cables(runs: Runs, run: Run, links: list[Link]) -> Iterator[tuple[Head, Part]]:
    """Those that carry several links, for links that are all fitted like `run`."""
    if run.medium is Medium.DIRECT_ATTACH:
        yield from (((from_head(link)[0], 0), run.cable) for link in links)
        return
    seat = runs.lengths.seat
    for is_b, socket in enumerate(runs.sockets(links[0])):
        if socket.breakout or socket.name == run.piece:
            part = socket.breakout.part if socket.breakout else run.cable
            for a, b, _, _, _, cable in links:
                device, port = cable.b_end if is_b else cable.a_end
                *_, lane = seat(device, port, cable.gbps)
                yield (b if is_b else a, lane // socket.optic.legs), part


class Optics:
    """The plan's `Cabling`."""

    def __init__(self, site: Site, parts: Parts, full_size: FullSize, today: Today) -> None:
        self.parts_list = parts
        self._measure = partial(Lengths, site, parts, full_size, today)

    @cached_property
    def _runs(self) -> Runs:
        return Runs(self._measure())

    def run_of(self, cable: Cable) -> Run:
        return self._runs.run(*self._runs.lengths.measure([cable]))

    def count(self, share_of: Mapping[str, str]) -> Mapping[tuple[str, Use], int]:
        runs = self._runs if self._runs.lengths.links else Runs(self._measure())
        counts = count_parts(runs, share_of)
        # They take most of the memory, and only counting needs them.
        runs.lengths.links.clear()
        return counts

    def too_long(self) -> Iterator[TooLong]:
        for _, _, a_cage, b_cage, metres, cable in self._runs.lengths.past_reach:
            cage = min(a_cage, b_cage, key=lambda cage: cage.reach_m)
            yield TooLong(cable, metres, cage.connector, cage.reach_m)
