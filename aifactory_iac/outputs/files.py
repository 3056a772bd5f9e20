"""What an output is made of."""

from typing import NamedTuple


class File(NamedTuple):
    path: str
    text: str
