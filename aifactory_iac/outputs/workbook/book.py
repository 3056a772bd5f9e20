"""A workbook of tables that print well. Text is only ever written as text."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import xlsxwriter  # type: ignore[import-untyped]

MOST_ROWS = 1_048_576
MOST_PAGE_BREAKS = 1023
"""Excel's limits for one sheet."""
WRITTEN = datetime(2000, 1, 1, tzinfo=UTC)
"""Stands for the date, so that the same site gives the same bytes."""
FONT = "Arial"

_PAPER_CODES = {"letter": 1, "a4": 9}
# In digits.
_PAGE_WIDTH = 130
_WIDEST = 80
_MOST_PADDING = 5

_NARROW = frozenset(" ,-./:fijlrt")
_TINTS = {
    "aqua": "#B3ECEC",
    "black": "#A6A6A6",
    "blue": "#BDD7EE",
    "green": "#C6E0B4",
    "grey": "#E0E0E0",
    "orange": "#F8CBAD",
    "red": "#FFB3B3",
    "violet": "#D9C2EC",
    "white": "#FFFFFF",
    "yellow": "#FFF2A8",
}

Row = Sequence[str | float]


class Book:
    def __init__(self, file: Path, title: str, paper: str) -> None:
        self.title, self.paper = title, paper
        options = {
            "constant_memory": True,
            "tmpdir": file.parent,
            "use_zip64": True,
            # Columns are measured in this font's digits. At 7 pixels each, on screen as on paper,
            # labels keep their width in every program.
            "default_format_properties": {"font_name": FONT, "font_size": 9.5},
        }
        self._workbook = xlsxwriter.Workbook(file, options)
        self._workbook.set_properties({"title": title, "author": "aifactory", "created": WRITTEN})
        self.style = cache(self._style)

    def close(self) -> None:
        self._workbook.close()

    def sheets(self, name: str) -> Iterator[Any]:
        """A sheet of this name, and as many more as are asked for."""
        for number in count(1):
            sheet = self._workbook.add_worksheet(name if number == 1 else f"{name} {number}")
            sheet.set_paper(_PAPER_CODES[self.paper])
            sheet.hide_gridlines(2)
            yield sheet

    def table(self, name: str, headings: Sequence[str], pages: Iterable[Sequence[Row]]) -> None:
        """Each of `pages` starts on new paper. What Excel's limits leave goes on further sheets."""
        sheets = self.sheets(name)
        table = _Table(self, next(sheets), headings)
        for rows in pages:
            if not table.has_room_for(rows):
                table.finish()
                table = _Table(self, next(sheets), headings)
            table.add_page(rows)
        table.finish()

    def frame(self, sheet: Any) -> None:
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        sheet.set_margins(left=0.3, right=0.3, top=0.6, bottom=0.6)
        sheet.set_header(f'&L&"{FONT},Bold"{self.title}&R&"{FONT},Bold"&A')
        sheet.set_footer(f'&R&"{FONT},Regular"Page &P of &N')

    def _style(self, colour: str = "", **properties: object) -> Any:
        tint = {"bg_color": _TINTS[colour]} if colour else {}
        plain = {"font_name": FONT, "font_size": 9, "valign": "vcenter"}
        return self._workbook.add_format(plain | tint | properties)


class _Table:
    def __init__(self, book: Book, sheet: Any, headings: Sequence[str]) -> None:
        self._sheet, self._rows = sheet, 1
        self._breaks: list[int] = []
        self._widths = [max(map(_width, heading.split())) + 0.5 for heading in headings]
        self._colour = headings.index("Colour") if "Colour" in headings else None
        lines = {"border": 1, "border_color": "#BFBFBF"}
        self._plain = book.style(**lines)
        self._number = book.style(align="center", **lines)
        self._tinted = {colour: book.style(colour, **lines) for colour in _TINTS}
        book.frame(sheet)
        sheet.repeat_rows(0)
        sheet.freeze_panes(1, 1)
        sheet.set_row(0, 40)
        bold = book.style("grey", bold=True, text_wrap=True, valign="top", **lines)
        for column, heading in enumerate(headings):
            write_text(sheet, 0, column, heading, bold)

    def has_room_for(self, rows: Sequence[Row]) -> bool:
        return self._rows + len(rows) <= MOST_ROWS and len(self._breaks) < MOST_PAGE_BREAKS

    def add_page(self, rows: Sequence[Row]) -> None:
        sheet = self._sheet
        if self._rows > 1:
            self._breaks.append(self._rows)
        for number, row in enumerate(rows, self._rows):
            for column, value in enumerate(row):
                if not isinstance(value, str):
                    sheet.write_number(number, column, value, self._number)
                elif column == self._colour:
                    write_text(sheet, number, column, value, self._tinted[value])
                else:
                    write_text(sheet, number, column, value, self._plain)
        self._rows += len(rows)
        for column, values in enumerate(zip(*rows, strict=True)):
            self._widths[column] = max(self._widths[column], *map(_width, set(values)))

    def finish(self) -> None:
        self._sheet.set_h_pagebreaks(self._breaks)
        self._sheet.autofilter(0, 0, self._rows - 1, len(self._widths) - 1)
        padding = min(_MOST_PADDING, max(0, _PAGE_WIDTH - sum(self._widths)) / len(self._widths))
        for column, width in enumerate(self._widths):
            self._sheet.set_column(column, column, min(width, _WIDEST) + padding)


def _width(value: str | float) -> float:
    """Roughly, in digits."""
    return sum(0.55 if c in _NARROW else 1.2 if c.isupper() else 0.95 for c in str(value))


def write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if not text:
        sheet.write_blank(row, column, None, style)
    else:
        # XlsxWriter takes what is between these tags for its own markup.
        sheet.write_string(row, column, f"{text} " if text.endswith("</r>") else text, style)
