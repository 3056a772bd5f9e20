"""The `compute` section: the groups besides the first, which the top-level keys describe."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from aifactory_iac.catalog.entry import Word
from aifactory_iac.readers.validation import Choice, InvalidError, Model, Text, with_defaults
from aifactory_iac.site.sections.controllers import Dpus, GroupBmcs
from aifactory_iac.site.sections.floor import Racks
from aifactory_iac.site.sections.naming import GroupNaming
from aifactory_iac.site.sections.networks import EastWest
from aifactory_iac.site.sections.servers import GroupSlurm

FIRST_GROUP = "main"
MAX_GROUPS = 16

Size = Annotated[int, Field(ge=1)]
Scheduler = Annotated[Literal["slurm", "kubernetes", "none"], Choice]


class Compute(Model):
    """Its keys mean what they mean at the top level. It inherits none of the first group's."""

    name: Word
    """It is part of the names of the group's inventory group, partition and node pool."""
    architecture: Text
    """An id from `aifactory list`, or a file beside this one. `cpu` has no GPUs."""
    units: Size | None = None
    """Its size in scalable units. Give this or `nodes`."""
    nodes: Size | None = None
    """Its size in servers or trays."""
    grow_to: Size | None = None
    """In units: lay the group out for this size today."""
    server: Text | None = None
    """Your own server, as a file beside this one."""
    east_west: EastWest = with_defaults(EastWest)
    """Its own network between the GPUs."""
    bmcs: GroupBmcs = with_defaults(GroupBmcs)
    """The BIOS settings, boot order and firmware of its machines."""
    dpus: Dpus = with_defaults(Dpus)
    """The mode, image and firmware of its BlueField cards."""
    racks: Racks = with_defaults(Racks)
    """The budget of a rack of its nodes. Default: the site's, or else its architecture's."""
    scheduler: Scheduler | None = None
    """What its nodes run. Default: the site's."""
    slurm: GroupSlurm = with_defaults(GroupSlurm)
    """What Slurm is told about its nodes."""
    naming: GroupNaming = with_defaults(GroupNaming)
    """Patterns for what stands in its pods. Default: the site's."""

    @model_validator(mode="after")
    def _has_one_size(self) -> Self:
        require_one_size(self.units, self.nodes, "group")
        return self


def require_one_size(units: int | None, nodes: int | None, whose: str) -> None:
    if units and nodes:
        raise InvalidError("`units` and `nodes` both set the size", "Keep one.", ("nodes",))
    if not units and not nodes:
        raise InvalidError(f"the {whose} has no size", "Add a line `units: 1` or `nodes: 4`.")
