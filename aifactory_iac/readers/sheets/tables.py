"""From a CSV or Excel file to rows of cells."""

import csv
import io
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from aifactory_iac.common.errors import InputError
from aifactory_iac.readers.text import decoded, read_bytes

MAX_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 200_000_000
MAX_ROWS = 1_048_576
MAX_COLUMNS = 128

DELIMITERS = ",;\t|"
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_END = "\ufffe"
"""Put after the text, where a quotation mark that is left open swallows it."""
_PLAIN = ("General", "@", "0")
_SAVE_AGAIN = "Save it as an Excel workbook (.xlsx) without a password, or as CSV."


class Formatted(NamedTuple):
    """A number or a date, which its cell shows otherwise than it is stored."""

    value: object
    format: str

    def __str__(self) -> str:
        return str(self.value)


Cell = str | int | float | Formatted
"""Only a workbook has more than text."""


class OpenQuoteError(InputError):
    """This may also mean that the delimiter is another."""


class Row(NamedTuple):
    file: Path
    worksheet: str
    number: int
    cells: dict[int, Cell]
    """By column, without the empty ones."""

    def __str__(self) -> str:
        worksheet = f", worksheet '{self.worksheet}'" if self.worksheet else ""
        return f"row {self.number} of {self.file.name}{worksheet}"

    def error(self, cause: str, remedy: str) -> InputError:
        worksheet = f"worksheet '{self.worksheet}': " if self.worksheet else ""
        return InputError(worksheet + cause, remedy, file=self.file, line=self.number)


def tables_of(file: Path) -> Iterator[Iterator[Row]]:
    """Each worksheet; or a text once for each delimiter, of which only one will show a header."""
    raw = read_bytes(file, MAX_BYTES)
    if raw.startswith(_OLD_EXCEL):
        raise InputError("this is an .xls file, or has a password", _SAVE_AGAIN, file=file, line=1)
    if raw.startswith(_ZIP):
        return map(iter, _worksheets(file, raw))
    if not (text := decoded(raw)).strip():
        raise InputError("the file is empty", "Export the sheet again.", file=file, line=1)
    return (_text_rows(file, text, delimiter) for delimiter in DELIMITERS)


def _text_rows(file: Path, text: str, delimiter: str) -> Iterator[Row]:
    lines = io.StringIO(f"{text}\n{_END}", newline=None)
    reader, number = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    with suppress(csv.Error):  # A cell of over 128 kB.
        for values in reader:
            if values == [_END]:
                return
            if values and values[-1].endswith(_END):
                break
            yield Row(file, "", number, _cells(values))
            number = reader.line_num + 1
    raise OpenQuoteError("a quotation mark is not closed", "Close it.", file=file, line=number)


def _worksheets(file: Path, raw: bytes) -> list[list[Row]]:
    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            # zipfile reads no more of a member than the size that it declares.
            if sum(member.file_size for member in archive.infolist()) <= MAX_UNPACKED_BYTES:
                return _read_workbook(file, raw)
    except Exception:  # openpyxl lets through whatever zipfile, zlib and XML raise.
        raise InputError("this is no readable workbook", _SAVE_AGAIN, file=file, line=1) from None
    cause = f"the workbook unpacks to more than the limit of {MAX_UNPACKED_BYTES // 1_000_000} MB"
    raise InputError(cause, "Split it, or save it as CSV.", file=file, line=1)


def _read_workbook(file: Path, raw: bytes) -> list[list[Row]]:
    from openpyxl import load_workbook

    tables = []
    with warnings.catch_warnings(action="ignore"):  # Of styles and extensions that it skips.
        for sheet in load_workbook(io.BytesIO(raw), read_only=True, data_only=True).worksheets:
            if sheet.sheet_state == "visible":
                rows = enumerate(sheet.iter_rows(1, MAX_ROWS, 1, MAX_COLUMNS), start=1)
                filled = ((number, _filled(row)) for number, row in rows)
                tables.append([Row(file, sheet.title, n, cells) for n, cells in filled if cells])
    return tables


def _filled(row: Iterable[Any]) -> dict[int, Cell]:
    return _cells(
        cell.value
        if cell.value is None or isinstance(cell.value, str) or cell.number_format in _PLAIN
        else Formatted(cell.value, cell.number_format)
        for cell in row
    )


def _cells(values: Iterable[object]) -> dict[int, Cell]:
    cells = ((column, _cell(value)) for column, value in enumerate(values) if value is not None)
    return {column: cell for column, cell in cells if cell != ""}


def _cell(value: object) -> Cell:
    if isinstance(value, int | float | Formatted) and not isinstance(value, bool):
        return value
    return plain_cell(str(value))


def plain_cell(text: str) -> str:
    text = text.rstrip("\0")
    if not text.isascii():
        visible = (c for c in text if unicodedata.category(c) != "Cf")
        text = unicodedata.normalize("NFKC", "".join(visible))
    # People write '0012 or ="0012" to keep a spreadsheet from making it a number.
    if text.startswith('="') and text.endswith('"'):
        text = text[2:-1]
    return " ".join(text.split()).removeprefix("'")
