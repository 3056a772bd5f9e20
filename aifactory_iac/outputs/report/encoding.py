"""Tables as JSON for a script element: a line for each row, or packed by column."""

import json
from collections.abc import Callable, Hashable, Iterator, Sequence
from enum import StrEnum
from operator import attrgetter, sub
from typing import Any, NamedTuple, TypeVar

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.trees import Tree
from aifactory_iac.plan import Device

Value = TypeVar("Value", bound=Hashable)
Copy = tuple[int, int]
"""How far back to start, and how many values to take. It may run into its own output."""

_SHORTEST_COPY = 4
# Comparing more at once costs more in slicing than it saves in steps.
_LONGEST_STRIDE = 4096


class Kind(StrEnum):
    VALUE = "value"
    IP = "ip"
    DEVICE = "device"
    """A device's name."""


class Column(NamedTuple):
    cell: Callable[[Any], Any]
    kind: Kind = Kind.VALUE

    @classmethod
    def of(cls, attribute: str, kind: Kind = Kind.VALUE) -> "Column":
        return cls(attrgetter(attribute), kind)


class Encoder:
    def __init__(self, devices: Sequence[Device], *, pack: bool) -> None:
        self._number_of = {device.name: number for number, device in enumerate(devices)}
        self._pack = pack

    def table(self, rows: Sequence[object], /, **columns: Column) -> str:
        kinds = _json({name: column.kind for name, column in columns.items()})
        if self._pack:
            key, lines = "packed", [self._packed(rows, column) for column in columns.values()]
        else:
            cells = (_plain(rows, column) for column in columns.values())
            key, lines = "rows", list(map(_json, zip(*cells, strict=True)))
        return f'{{"columns":{kinds},"{key}":[\n' + ",\n".join(lines) + "\n]}"

    def _packed(self, rows: Sequence[object], column: Column) -> str:
        cells = map(column.cell, rows)
        if column.kind is Kind.DEVICE:
            cells = map(self._number_of.__getitem__, cells)
        values = list(cells)
        return _json(list(packed(values if column.kind is Kind.VALUE else steps(values))))


def object_json(members: Tree) -> str:
    return "{\n" + ",\n".join(f"{_json(k)}:{_json(v)}" for k, v in members.items()) + "\n}"


def _plain(rows: Sequence[object], column: Column) -> list[object]:
    cells = map(column.cell, rows)
    return list(map(dotted_quad, cells) if column.kind is Kind.IP else cells)


_encode = json.JSONEncoder(separators=(",", ":")).encode


def _json(value: object) -> str:
    # Without a `<`, no text can end the element or open a comment in it.
    return _encode(value).replace("<", "\\u003c")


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
