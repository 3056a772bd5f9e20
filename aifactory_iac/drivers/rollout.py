"""From the plan's waves to the batches of one run."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Pending(NamedTuple):
    """A switch that has a change coming."""

    name: str
    wave: int
    is_new: bool


def batches(pending: Iterable[Pending], most: int) -> Iterator[list[str]]:
    """New switches carry no traffic, so they go together. The others follow a canary.

    A batch never spans two waves, so any choice of switches is as safe as the whole site.
    """
    new: list[str] = []
    waves: dict[int, list[str]] = defaultdict(list)
    for name, wave, is_new in pending:
        (new if is_new else waves[wave]).append(name)
    if new:
        yield new
    for place, wave in enumerate(sorted(waves)):
        names = waves[wave]
        if place == 0:
            yield [names.pop(0)]
        yield from (names[start : start + most] for start in range(0, len(names), most))
