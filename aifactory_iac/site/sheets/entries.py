"""A sheet's header, and what each row under it says."""

import re
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from aifactory_iac.document import InvalidError
from aifactory_iac.errors import InputError, quoted
from aifactory_iac.site.sheets import values
from aifactory_iac.site.sheets.tables import OpenQuoteError, Row, tables_of

HEADER_WITHIN_ROWS = 100


class Kind(StrEnum):
    SERIAL = "serial number"
    MAC = "MAC"
    GUID = "GUID"


class Entry(NamedTuple):
    """One value, and whose it is in the sheet's words: by name, or else by rack position."""

    row: Row
    device: str
    rack: str
    rack_unit: int
    port: str
    kind: Kind
    value: str


class _Header(NamedTuple):
    keys: dict[str, int]
    """The columns that say whose a row is."""
    columns: dict[int, tuple[Kind, str]]
    """The columns of values, each with the port that its title names."""


_READERS = {Kind.SERIAL: values.serial, Kind.MAC: values.mac, Kind.GUID: values.guid}
# Where several titles of one key appear, the first of these counts.
_KEYS = {
    "device": ("hostname", "devicename", "device", "host", "nodename", "node", "name"),
    "rack": ("rack", "rackname", "rackid", "cabinet"),
    "rack_unit": ("rackunit", "u", "ru", "uposition", "rackposition", "racku", "position"),
    "port": ("port", "portname", "interface", "interfacename"),
}
_SERIAL = re.compile(r"(system|chassis|device)?(serial(number|num|no|nr)?|sn)|servicetag")
_OF_A_PORT = re.compile(r"(.*?)(mac|guid)(?:address|addr|id)?(?![a-z])(.*)")
_NOTHING = {"-", "--", "\u2013", "\u2014", "n/a", "#n/a", "na", "none", "null", "tbd", "?"}
_RACK_UNIT = re.compile(r"(?:r?u ?)?(\d{1,3})(?:[.,]0+)?(?: ?u)?(?: ?- ?u?\d{1,3})?", re.IGNORECASE)


def entries_of(file: Path) -> Iterator[Entry]:
    found = False
    for rows in tables_of(file):
        header = None
        try:
            for row in rows:
                if titles := _header(row):
                    header, found = titles, True
                elif header:
                    yield from _entries(row, header)
                elif row.number >= HEADER_WITHIN_ROWS:
                    break
        except OpenQuoteError:
            if header:
                raise
    if not found:
        raise InputError(
            f"there is no header in the first {HEADER_WITHIN_ROWS} rows",
            "Title one column Device (or two Rack and U), and others Serial, MAC or GUID.",
            file=file,
            line=1,
        )


def squeezed(title: str) -> str:
    """Without case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", title.lower())


def _header(row: Row) -> _Header | None:
    titles = {squeezed(str(cell)): column for column, cell in reversed(row.cells.items())}
    keys = {
        key: titles[title]
        for key, known in _KEYS.items()
        for title in reversed(known)
        if title in titles
    }
    if "device" not in keys and not {"rack", "rack_unit"} <= keys.keys():
        return None
    columns = {}
    for column, cell in row.cells.items():
        if _SERIAL.fullmatch(squeezed(str(cell))):
            columns[column] = Kind.SERIAL, ""
        elif parts := _OF_A_PORT.fullmatch(re.sub(r"[\W_]+(?=addr|id\b)", "", str(cell).lower())):
            port = re.sub(r"\b(of|port|node)\b", "", f"{parts[1]} {parts[3]}".replace("_", " "))
            columns[column] = Kind[parts[2].upper()], port.strip(" ()-:")
    return _Header(keys, columns) if columns else None


def _entries(row: Row, header: _Header) -> Iterator[Entry]:
    cells = {c: cell for c, cell in row.cells.items() if str(cell).lower() not in _NOTHING}
    if cells.keys().isdisjoint(header.columns):
        return
    keys = {key: str(cells.get(column, "")).lower() for key, column in header.keys.items()}
    device, rack, rack_unit = keys.get("device", ""), "", 0
    if not device:
        rack, position = keys.get("rack", ""), keys.get("rack_unit", "")
        if not (rack and position):
            remedy = (
                "Give each row a device, or a rack and a U. Merged cells fill only their first."
            )
            raise row.error("this row does not say whose it is", remedy)
        if not (number := _RACK_UNIT.fullmatch(position)):
            raise row.error(f"{quoted(position)} is not a rack position", "Write it as 12 or U12.")
        rack_unit = int(number[1])
    for column, (kind, titled) in header.columns.items():
        if column in cells:
            try:
                value = _READERS[kind](cells[column])
            except InvalidError as error:
                raise row.error(error.cause, error.remedy) from None
            port = "" if kind is Kind.SERIAL else titled or keys.get("port", "")
            yield Entry(row, device, rack, rack_unit, port, kind, value)
