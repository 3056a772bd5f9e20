"""The parts of all links, each shared one counted once."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from operator import itemgetter
from typing import NamedTuple

from aifactory_iac.plan import Network, Purpose
from aifactory_iac.review.cabling.records import Medium, Part
from aifactory_iac.review.cabling.runs import Fitter
from aifactory_iac.review.cabling.stock import Cage
from aifactory_iac.review.cabling.survey import Link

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


class Use(NamedTuple):
    network: Network
    use: str
    part: Part


def count_parts(fitter: Fitter) -> Counter[Use]:
    counts: Counter[Use] = Counter()
    # A cage may have links of two purposes, such as a node's and UFM's.
    filled = bytearray(len(fitter.survey.media))
    for (network, purpose), links in fitter.survey.links.items():
        found = (
            _transceivers(fitter, map(itemgetter(0, 2), links), filled),
            _transceivers(fitter, map(itemgetter(1, 3), links), filled),
            _cables(fitter, links),
        )
        for use, parts in zip(_USES[purpose], found, strict=True):
            for part, count in parts:
                counts[Use(network, use, part)] += count
    return counts


def _transceivers(
    fitter: Fitter, ends: Iterable[tuple[int, Cage]], filled: bytearray
) -> Iterator[tuple[Part, int]]:
    media, longest = fitter.survey.media, fitter.survey.longest
    cages = []
    for number, cage in ends:
        if not filled[number]:
            filled[number] = True
            cages.append((cage, media[number], longest[number]))
    for (cage, medium, metres), count in Counter(cages).items():
        if medium is not Medium.DIRECT_ATTACH and (part := fitter.optic(cage, medium, metres).part):
            yield part, count


def _cables(fitter: Fitter, links: list[Link]) -> Iterator[tuple[Part, int]]:
    """Links with a cable of their own are fitted once for all that are alike."""
    media = fitter.survey.media
    alike: dict[Hashable, list[Link]] = defaultdict(list)
    shared: dict[str, Part] = {}
    for link in links:
        a, _, a_cage, b_cage, metres, _ = link
        if metres > a_cage.shares_to_m and metres > b_cage.shares_to_m:
            alike[a_cage, b_cage, metres, media[a]].append(link)
            continue
        run = fitter.run(link)
        if run.piece:
            shared[run.piece] = run.cable
        else:
            yield run.cable, run.quantity
        if run.a.breakout or run.b.breakout:
            shared |= {end.name: end.breakout.part for end in fitter.sockets(link) if end.breakout}
    yield from Counter(shared.values()).items()
    for same in alike.values():
        run = fitter.run(same[0])
        yield run.cable, run.quantity * len(same)
