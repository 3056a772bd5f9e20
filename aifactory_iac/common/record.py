"""The base of the rows that a large site has a million of."""

from typing import Self

from msgspec import Struct, structs


class Record(Struct, frozen=True, order=True, gc=False):
    """Like a named tuple, but several times quicker to make and to read, and only read by name.

    The garbage collector does not follow it, so nothing that it holds may lead back to it.
    """

    def _replace(self, **changes: object) -> Self:
        return structs.replace(self, **changes)
