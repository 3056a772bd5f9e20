"""When a device is built, in a site that is laid out for more than it has."""

from collections.abc import Sequence
from sys import maxsize
from typing import NamedTuple

from aifactory_iac.site import ComputeGroup


class Due(NamedTuple):
    """When something is built: once a compute group has more than so many nodes."""

    nodes: int
    compute: ComputeGroup | None = None

    @property
    def is_now(self) -> bool:
        return self.nodes < (self.compute.slots if self.compute else 1)

    @staticmethod
    def earliest(dues: Sequence["Due"]) -> "Due":
        """They are in order. What several groups wait for is built at once."""
        return dues[0] if all(due.compute is dues[0].compute for due in dues) else ALWAYS


ALWAYS = Due(0)
WHEN_NEEDED = Due(maxsize)
"""For a leaf that comes only when something plugs into it."""
