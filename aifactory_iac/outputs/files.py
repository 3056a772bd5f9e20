"""What an output is made of."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from aifactory_iac.plan import Plan


class File(NamedTuple):
    path: str
    """Relative, with `/` between its folders."""
    text: str


class Kept(NamedTuple):
    """A file that is known to be right as it is in the output folder."""

    path: str


class Output(Protocol):
    """An output plugin. The same plan must give the same files."""

    def __call__(self, plan: Plan, /) -> Iterable[File]: ...
