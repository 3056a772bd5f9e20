"""Labels for sheets of two columns: a row for each link, with a label for each of its ends."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from aifactory_iac.outputs.workbook import book as books
from aifactory_iac.outputs.workbook.book import Book, write_text
from aifactory_iac.plan import Device
from aifactory_iac.review.cable_schedule import Pull

_POINTS_PER_INCH = 72
_PIXELS_PER_INCH = 96
_LETTER_WIDTH = 0.56
"""Of the font's size, on average."""
_LARGEST_FONT = 10
_LOOK = {"text_wrap": True, "align": "center", "top": 1, "top_color": "#FFFFFF"}


class Stationery(NamedTuple):
    """In inches."""

    name: str
    rows: int
    width: float
    height: float
    gap: float
    left: float
    top: float


STATIONERY = {
    "a4": Stationery("A4, 2 x 8 of 99.1 x 33.9 mm (L7162)", 8, 3.9, 4 / 3, 0.1, 0.18, 0.51),
    "letter": Stationery("Letter, 2 x 10 of 4 x 1 inches (5161)", 10, 4, 1, 0.19, 0.15, 0.5),
}


def write_labels(book: Book, pulls: Sequence[Pull]) -> None:
    paper = STATIONERY[book.paper]
    room = books.MOST_ROWS - books.MOST_ROWS % paper.rows
    for first, sheet in zip(range(0, len(pulls), room), book.sheets("Labels"), strict=False):
        _lay_out(sheet, paper)
        for row, pull in enumerate(pulls[first : first + room]):
            sheet.set_row(row, paper.height * _POINTS_PER_INCH)
            cable = pull.cable
            a, b = _end(pull.a, cable.a_port), _end(pull.b, cable.b_port)
            way = "  ".join(filter(None, (cable.network, f"{cable.gbps}G", pull.trunk)))
            for column, (here, there) in ((0, (a, b)), (2, (b, a))):
                lines = (cable.label, f"HERE  {here}", f"TO  {there}", way)
                size = _font_size(paper, max(map(len, lines)))
                style = book.style(pull.colour, font_size=size, **_LOOK)
                write_text(sheet, row, column, "\n".join(lines), style)


def _end(device: Device, port: str) -> str:
    return f"{device.rack} U{device.rack_unit}  {device.name} {port}"


def _font_size(paper: Stationery, letters: int) -> int:
    """The largest that keeps each line whole; lines that would be too small to read wrap."""
    return max(6, min(_LARGEST_FONT, int(paper.width * _POINTS_PER_INCH / letters / _LETTER_WIDTH)))


def _lay_out(sheet: Any, paper: Stationery) -> None:
    """The rows fill the page exactly, so it needs no page breaks, of which Excel allows few."""
    sheet.set_margins(left=paper.left, right=0, top=paper.top, bottom=paper.top - 0.2)
    sheet.set_header("", {"margin": 0})
    sheet.set_footer("", {"margin": 0})
    for column, width in enumerate((paper.width, paper.gap, paper.width)):
        sheet.set_column_pixels(column, column, round(width * _PIXELS_PER_INCH))
