"""A CSV table with known columns, however a spreadsheet saved it. It may have a million rows."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import islice, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from aifactory_iac.common.errors import InputError, quoted
from aifactory_iac.readers.sheets.header import squeezed
from aifactory_iac.readers.sheets.tables import DELIMITERS, plain_cell
from aifactory_iac.readers.text import decoded, read_bytes

MAX_BYTES = 400_000_000

Parse = Callable[[str], Any]
"""Takes a cell, which may be empty. Raises `ValueError` with the cause."""

_Chunk = tuple[Sequence[int], list[list[str]]]
"""Rows, and the line of each."""

_LINES_ABOVE_HEADER = 20
_ROWS_AT_ONCE = 500
_CONFLICT = re.compile(r'\n"?(<{7}|={7}|>{7})')


class Columns(NamedTuple):
    read: Mapping[str, Parse]
    keys: Sequence[str]
    """A header has at least one of these."""
    ignored: Sequence[str] = ()


class Rows(NamedTuple):
    lines: Sequence[int]
    values: list[list[Any]]
    """A list for each column that is read."""
    remarks: dict[int, dict[str, str]]
    """By a row's index here, its cells under titles of the user's own."""


class _Parsed(dict[str, Any]):
    """Most cells repeat, so each is parsed and stored once."""

    def __init__(self, parse: Parse) -> None:
        self._parse = parse

    def __missing__(self, cell: str) -> Any:
        value = self[cell] = self._parse(plain_cell(cell))
        return value


def read_table(file: Path, columns: Columns) -> Iterator[Rows]:
    text = decoded(read_bytes(file, MAX_BYTES)).replace("\r\n", "\n").replace("\r", "\n")
    if any(mark in text for mark in "<=>") and (conflict := _CONFLICT.search(f"\n{text}")):
        line = text.count("\n", 0, conflict.start()) + 1
        remedy = "Keep the rows that are built, and delete the lines of <, = and >."
        raise InputError("a Git merge has left a conflict here", remedy, file=file, line=line)
    if not text.strip():
        remedy = "Restore it from Git, or delete it to have all of it planned anew."
        raise InputError("the file is empty", remedy, file=file, line=1)
    header, rows = _header(file, text, columns)
    titles = list(map(squeezed, header))
    parsers = {title: _Parsed(parse) for title, parse in columns.read.items()}
    known = set(map(squeezed, (*columns.read, *columns.ignored)))
    own = [(n, plain_cell(title)) for n, title in enumerate(header) if titles[n] not in known]
    for lines, some in rows:
        cells = list(zip(*some, strict=True))
        values = []
        for title, parsed in parsers.items():
            is_there = squeezed(title) in titles
            column = cells[titles.index(squeezed(title))] if is_there else [*repeat("", len(some))]
            try:
                values.append(list(map(parsed.__getitem__, column)))
            except ValueError as error:
                line, cell = next(x for x in zip(lines, column, strict=True) if x[1] not in parsed)
                cause = f"{title}: {quoted(cell)} {error}"
                raise InputError(cause, "Correct the cell.", file=file, line=line) from None
        remarks: dict[int, dict[str, str]] = {}
        for number, title in own:
            for index in (index for index, cell in enumerate(cells[number]) if cell):
                remarks.setdefault(index, {})[title] = cells[number][index]
        yield Rows(lines, values, remarks)


def _header(file: Path, text: str, columns: Columns) -> tuple[list[str], Iterator[_Chunk]]:
    keys, known = set(map(squeezed, columns.keys)), (*columns.read, *columns.ignored)
    start = "\n".join(text.split("\n", _LINES_ABOVE_HEADER)[:_LINES_ABOVE_HEADER])
    for number, line in enumerate(start.split("\n"), start=1):
        for delimiter in DELIMITERS:
            header = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter), [])
            titles = list(map(squeezed, header))
            if keys.intersection(titles) and sum(squeezed(k) in titles for k in known) > 1:
                _require_clear(file, number, header, columns)
                return header, _chunks(file, text, delimiter, number, len(header))
    remedy = f"Start it with a row of titles, such as: {','.join(columns.read)}"
    raise InputError("no row names the columns", remedy, file=file, line=1)


def _require_clear(file: Path, line: int, header: list[str], columns: Columns) -> None:
    """A misspelt title would drop all that its column holds."""
    titles = list(map(squeezed, header))
    read = {squeezed(title): title for title in columns.read}
    missing = [title for title in read if title not in titles]
    for title, written in zip(titles, header, strict=True):
        if title in read and titles.count(title) > 1:
            cause, remedy = f"two columns are called {quoted(written)}", "Keep one."
            raise InputError(cause, remedy, file=file, line=line)
        is_own = title not in read and title not in map(squeezed, columns.ignored)
        if is_own and (close := get_close_matches(title[:100], missing, 1, cutoff=0.75)):
            cause = f"there is no column {quoted(written)}"
            raise InputError(cause, f"Did you mean '{read[close[0]]}'?", file=file, line=line)


def _chunks(file: Path, text: str, delimiter: str, after: int, width: int) -> Iterator[_Chunk]:
    lines = islice(io.StringIO(text), after, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        first, rows = after + reader.line_num + 1, list[list[str]]()
        try:
            rows += islice(reader, _ROWS_AT_ONCE)
        except csv.Error:
            cause = "a quotation mark is not closed, or has text after it"
            line = first + len(rows) + "".join(map("".join, rows)).count("\n")
            raise InputError(cause, "Correct it.", file=file, line=line) from None
        if not rows:
            return
        numbers = range(first, after + reader.line_num + 1)
        is_even = len(numbers) == len(rows) and set(map(len, rows)) == {width}
        if is_even and all(map(str.strip, map(itemgetter(0), rows))):
            yield numbers, rows
        elif filled := dict(_filled(file, first, rows, width)):
            yield list(filled), list(filled.values())


def _filled(
    file: Path, line: int, rows: list[list[str]], width: int
) -> Iterator[tuple[int, list[str]]]:
    for cells in rows:
        if "".join(cells[width:]).strip():
            cause = f"the row has {len(cells)} cells, and the header {width}"
            remedy = "Put quotation marks around a cell that holds the separator."
            raise InputError(cause, remedy, file=file, line=line)
        if (text := "".join(cells)).strip():
            yield line, [*cells, *repeat("", width)][:width]
        line += 1 + text.count("\n")
