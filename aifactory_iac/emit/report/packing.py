"""Columns of a million values in a few hundred kilobytes. `scripts/unpack.js` reverses it.

A plan repeats itself from unit to unit, so a column is written as literals and copies of what came
before. zlib would do that too, but its bytes differ from one build of Python to the next.
"""

from collections.abc import Hashable, Iterator, Sequence
from operator import sub
from typing import TypeVar

Value = TypeVar("Value", bound=Hashable)
Copy = tuple[int, int]
"""How far back to start, and how many values to take. It may run into its own output."""

_SHORTEST_COPY = 4
# Comparing more at once costs more in slicing than it saves in steps.
_LONGEST_STRIDE = 4096


def steps(numbers: Sequence[int]) -> list[int]:
    """Each number less the one before, which makes counting up a repetition."""
    return [*numbers[:1], *map(sub, numbers[1:], numbers)]


def packed(values: Sequence[Value]) -> Iterator[Value | Copy]:
    last_seen: dict[tuple[Value, ...], int] = {}
    at = 0
    while at < len(values):
        opening = tuple(values[at : at + _SHORTEST_COPY])
        earlier = last_seen.get(opening)
        last_seen[opening] = at
        if earlier is None:
            yield values[at]
            at += 1
        else:
            length = _shared_length(values, earlier, at)
            yield at - earlier, length
            at += length


def _shared_length(values: Sequence[Value], earlier: int, later: int) -> int:
    """By slices that grow while they match and shrink when they do not."""
    length, stride = _SHORTEST_COPY, 16
    while stride:
        first, second = earlier + length, later + length
        if values[first : first + stride] == values[second : second + stride] and (
            second + stride <= len(values)
        ):
            length += stride
            stride = min(stride * 2, _LONGEST_STRIDE)
        else:
            stride //= 2
    return length
