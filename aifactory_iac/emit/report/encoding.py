"""Tables as JSON for a script element: a line for each row, or packed by column."""

import json
from collections.abc import Callable, Sequence
from enum import StrEnum
from operator import attrgetter
from typing import Any, NamedTuple

from aifactory_iac.emit.report.packing import packed, steps
from aifactory_iac.intent.tree import Tree
from aifactory_iac.ipv4 import dotted_quad
from aifactory_iac.plan import Device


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
