"""What checks report: a proof, its faults, and a config's violation of a rule."""

from collections.abc import Mapping
from typing import NamedTuple

Figures = Mapping[str, object]
NvuePath = tuple[str, ...]


class Table(NamedTuple):
    headings: tuple[str, ...] = ()
    """One that starts with `>` heads figures, which are set to the right."""
    rows: tuple[tuple[str, ...], ...] = ()


class Fault(NamedTuple):
    name: str
    """As `accept` takes it. An invariant's fault has none, since no site may keep it."""
    message: str
    place: str = ""
    """The file and line of its cause."""
    is_outage: bool = False
    """Whether something is cut off with nothing lost. No stage of a move may have that."""

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


class Accepted(NamedTuple):
    name: str
    message: str
    reason: str


class Proof(NamedTuple):
    title: str
    summary: str
    """One line."""
    faults: tuple[Fault, ...] = ()
    """Why it fails. There may be thousands."""
    table: Table = Table()
    notes: tuple[str, ...] = ()
    """What the figures mean, and what is by design."""
    figures: tuple[Figures, ...] = ()
    """What the table is made of, for programs."""
    accepted: tuple[Accepted, ...] = ()
    """The faults that the site file means to have."""
    name: str = ""
    """That of its check's entry point."""

    @property
    def passed(self) -> bool:
        return not self.faults

    @property
    def problems(self) -> tuple[str, ...]:
        return tuple(map(str, self.faults))


def finding_name(*parts: object) -> str:
    """One word, so that it is a plain key in YAML."""
    return "/".join("-".join(str(part).split()) for part in parts if part != "")


class Violation(NamedTuple):
    rule: str
    switch: str
    subject: str
    """The port, VRF or list at fault."""
    message: str
    """The cause and what to do. It names the subject, and not the switch."""
    settings: tuple[tuple[str, NvuePath], ...]
    """The switch and the path of each setting that takes part, the likeliest cause first."""
