"""What a proof gives its readers: text that is ready to print or to draw."""

from collections.abc import Mapping
from typing import NamedTuple

Figures = Mapping[str, object]


class Table(NamedTuple):
    headings: tuple[str, ...] = ()
    """One that starts with `>` heads figures, which are set to the right."""
    rows: tuple[tuple[str, ...], ...] = ()


class Proof(NamedTuple):
    name: str
    title: str
    summary: str
    """One line."""
    table: Table = Table()
    problems: tuple[str, ...] = ()
    """Why it fails. There may be thousands."""
    notes: tuple[str, ...] = ()
    """What the figures mean, and what is by design."""
    figures: tuple[Figures, ...] = ()
    """What the table is made of, for programs."""

    @property
    def passed(self) -> bool:
        return not self.problems
