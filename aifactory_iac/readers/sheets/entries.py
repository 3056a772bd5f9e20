"""What each row of a sheet says, and what of the sheet is not read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from aifactory_iac.common.errors import InputError, printable, quoted
from aifactory_iac.readers.sheets import values
from aifactory_iac.readers.sheets.header import BMC_WORDS, Header, Kind, header_in, squeezed
from aifactory_iac.readers.sheets.tables import Cell, OpenQuoteError, Row, tables_of
from aifactory_iac.readers.validation import InvalidError

HEADER_WITHIN_ROWS = 100

_READERS = {Kind.SERIAL: values.serial, Kind.MAC: values.mac, Kind.GUID: values.guid}
_NOTHING = {"-", "--", "\u2013", "\u2014", "n/a", "#n/a", "na", "none", "null", "tbd", "?"}
_RACK_UNIT = re.compile(r"(?:r?u ?)?(\d{1,3})(?:[.,]0+)?(?: ?u)?(?: ?- ?u?\d{1,3})?", re.IGNORECASE)
_TITLES = "Title one column Device (or two Rack and U), and others Serial, MAC or GUID."


class Entry(NamedTuple):
    """One value, and whose it is in the sheet's words: by name, or else by rack position."""

    row: Row
    device: str
    rack: str
    rack_unit: int
    port: str
    kind: Kind
    value: str


@dataclass
class Sheets:
    entries: list[Entry] = field(default_factory=list)
    unread: dict[str, None] = field(default_factory=dict)
    """A warning for each thing that looks as if it was meant to be read."""

    def read(self, file: Path) -> None:
        before = len(self.entries)
        has_header = [self._read_table(rows) for rows in tables_of(file)]
        if not any(has_header):
            cause = f"there is no header in the first {HEADER_WITHIN_ROWS} rows"
            raise InputError(cause, _TITLES, file=file, line=1)
        if len(self.entries) == before:
            self._warn(f"{file.name} has no serial number, MAC or GUID under its header.")

    def _read_table(self, rows: Iterator[Row]) -> bool:
        """Whether it has a header."""
        header, stray = None, None
        try:
            for row in rows:
                if titles := header_in(row):
                    header = titles
                elif header:
                    self._read_row(row, header)
                elif row.number >= HEADER_WITHIN_ROWS:
                    break
                elif len(row.cells) > 1 and any(map(values.is_address, row.cells.values())):
                    stray = stray or row
        except OpenQuoteError:
            if header:
                raise
        if stray:
            self._warn(f"The MAC or GUID in {stray} is not read: it is under no header. {_TITLES}")
        return header is not None

    def _read_row(self, row: Row, header: Header) -> None:
        cells = {c: cell for c, cell in row.cells.items() if str(cell).lower() not in _NOTHING}
        for column in sorted(cells.keys() - header.columns.keys() - set(header.keys.values())):
            is_titled = column in header.unread
            if values.is_address(cells[column]) or (is_titled and header.hints_at_values(column)):
                title = quoted(header.row.cells[column]) if is_titled else f"{column + 1}"
                self._warn(
                    f"Column {title} under {header.row} is not read. To use it, title it"
                    " Serial, MAC or GUID, or with a port as in 'BMC MAC'."
                )
        if not cells.keys().isdisjoint(header.columns):
            self.entries += _entries(row, header, cells)

    def _warn(self, text: str) -> None:
        self.unread[printable(text)] = None


def _entries(row: Row, header: Header, cells: dict[int, Cell]) -> Iterator[Entry]:
    keys = {key: str(cells.get(column, "")).lower() for key, column in header.keys.items()}
    device, rack, rack_unit = keys.get("device", ""), "", 0
    if not device:
        rack, rack_unit = _position(row, keys)
    row_port = keys.get("port", "")
    if row_port.partition(".")[0] == device.partition(".")[0]:
        row_port = ""
    for column, (kind, titled) in header.columns.items():
        if column in cells:
            try:
                value = _READERS[kind](cells[column])
            except InvalidError as error:
                raise row.error(error.cause, error.remedy) from None
            port = "" if kind is Kind.SERIAL else titled or row_port
            if kind is Kind.MAC and not port:
                _require_no_bmc(row, header, device)
            yield Entry(row, device, rack, rack_unit, port, kind, value)


def _position(row: Row, keys: dict[str, str]) -> tuple[str, int]:
    rack, position = keys.get("rack", ""), keys.get("rack_unit", "")
    if not (rack and position):
        remedy = "Give each row a device, or a rack and a U. Merged cells fill only their first."
        raise row.error("this row does not say whose it is", remedy)
    if not (number := _RACK_UNIT.fullmatch(position)):
        raise row.error(f"{quoted(position)} is not a rack position", "Write it as 12 or U12.")
    return rack, int(number[1])


def _require_no_bmc(row: Row, header: Header, device: str) -> None:
    """A MAC with no port becomes the host's DHCP reservation, which a BMC's must not."""
    if device.partition(".")[0].endswith("-bmc") or any(p for _, p in header.columns.values()):
        return
    for column in header.unread & row.cells.keys():
        if squeezed(str(cell := row.cells[column])) in {*BMC_WORDS, "dpubmc"}:
            title = quoted(header.row.cells[column])
            raise row.error(
                f"this MAC may be the host's or the BMC's, since {title} says {quoted(cell)}",
                f"Retitle {title} as Port, or the MAC's column as 'Host MAC' or 'BMC MAC'.",
            )
