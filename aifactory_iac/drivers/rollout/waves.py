"""From the plan's waves to the batches of one run."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Pending(NamedTuple):
    """A switch that has a change coming."""

    name: str
    wave: int
    is_new: bool
    is_drained: bool = False


def batches(pending: Iterable[Pending], most: int) -> Iterator[list[str]]:
    """New switches carry no traffic, so they go together. The others follow a canary.

    Drained ones come before it, since their partners are refused for as long as they are drained.
    A batch never spans two waves, so any choice of switches is as safe as the whole site.
    """
    new: list[str] = []
    waves: dict[tuple[bool, int], list[str]] = defaultdict(list)
    for name, wave, is_new, is_drained in pending:
        (new if is_new else waves[not is_drained, wave]).append(name)
    if new:
        yield new
    first_in_service = min((turn for turn in waves if turn[0]), default=None)
    for turn, names in sorted(waves.items()):
        if turn == first_in_service:
            yield [names.pop(0)]
        yield from (names[start : start + most] for start in range(0, len(names), most))
