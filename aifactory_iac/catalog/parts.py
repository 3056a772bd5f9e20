"""What links are made of: transceivers, fibres and copper. The first that fits is taken."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from aifactory_iac.catalog.entry import Count, Entry, Label, matching
from aifactory_iac.readers.validation import Choice, InvalidError, Model, Text

Metres = Annotated[int, Field(ge=1, le=100_000)]
Lengths = Annotated[
    tuple[Metres, ...],
    Field(min_length=1, max_length=200),
    AfterValidator(lambda lengths: tuple(sorted(lengths))),
]
Ways = Annotated[int, Field(ge=1, le=8)]
CablePart = Annotated[
    Label, matching(r".*xxx.*", "Write xxx where the length goes, as in MFP7E10-Nxxx.")
]


class Transceiver(Model):
    description: Text = ""
    cage: Label
    medium: Annotated[Literal["multimode", "single-mode"], Choice]
    reach_m: Metres
    connector: Label
    sockets: Ways = 1
    """The fibre connectors on its face."""
    ethernet: dict[Count, Ways] = Field(default_factory=dict)
    """For each speed in Gb/s, the most links that it carries."""
    infiniband: dict[Count, Ways] = Field(default_factory=dict)


class Cord(Model):
    """A fibre, a fibre splitter or a twisted pair."""

    description: Text = ""
    medium: Annotated[Literal["multimode", "single-mode", "twisted-pair"], Choice]
    connector: Label
    polarity: Label
    legs: Ways = 1
    breaks_out_to: Label | None = None
    """For a splitter that stays at the switch: the connector of the fibres that go on from it."""
    lengths_m: Lengths

    @model_validator(mode="after")
    def _only_a_splitter_breaks_out(self) -> Self:
        if self.breaks_out_to and self.legs == 1:
            remedy = "Set `legs`, or remove this line."
            raise InvalidError("only a splitter breaks out", remedy, ("breaks_out_to",))
        return self


class DirectAttach(Model):
    """A copper cable with its own plugs, from one cage of a switch."""

    description: Text = ""
    cage: Label
    gbps: Count
    links: Ways
    far_cage: Label
    legs: Ways = 1
    lengths_m: Lengths


class Parts(Entry):
    transceivers: dict[Label, Transceiver] = Field(default_factory=dict)
    cords: dict[CablePart, Cord] = Field(default_factory=dict)
    direct_attach: dict[CablePart, DirectAttach] = Field(default_factory=dict)
