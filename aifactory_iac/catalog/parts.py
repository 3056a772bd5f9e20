"""What links are made of, the numbers that things are ordered by, and the licences they need."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from aifactory_iac.catalog.entry import Count, Entry, Label, matching
from aifactory_iac.common.trees import Tree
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
OrderNumber = Annotated[
    Text,
    matching(
        r"[^\W_][\w .+/=#-]{0,59}",
        "Use up to 60 letters, digits, spaces and . + / = # -, starting with a letter or digit.",
    ),
]
Airflow = Annotated[Literal["p2c", "c2p"], Choice]
"""From the power supplies to the connectors, or the other way."""
Years = Annotated[int, Field(ge=1, le=10)]
Patterns = Annotated[tuple[Text, ...], Field(max_length=64)]
_ANSWERS = ("order_number", "by_airflow", "by_years", "by_switch", "choose")
"""The ways to say how a product is ordered."""


def at_length(name: str, metres: int) -> str:
    """A cable's part number."""
    return name.replace("xxx", f"{metres:03}")


class Offer(Model):
    choose: Text = ""
    """What the buyer must settle, where there is no order number."""
    note: Text = ""


class Cable(Offer):
    description: Text = ""
    lengths_m: Lengths
    order_numbers: dict[Metres, OrderNumber] = Field(default_factory=dict)
    """By length. Default: its part number, unless there is something to `choose`."""
    unconfirmed_m: Annotated[tuple[Metres, ...], Field(max_length=200)] = ()
    """Those of its lengths that no source lists."""


class Transceiver(Offer):
    description: Text = ""
    order_number: OrderNumber | None = None
    """Default: its part number, unless there is something to `choose`."""
    cage: Label
    medium: Annotated[Literal["multimode", "single-mode"], Choice]
    reach_m: Metres
    connector: Label
    sockets: Ways = 1
    """The fibre connectors on its face."""
    ethernet: dict[Count, Ways] = Field(default_factory=dict)
    """For each speed in Gb/s, the most links that it carries."""
    infiniband: dict[Count, Ways] = Field(default_factory=dict)


class Cord(Cable):
    """A fibre, a fibre splitter or a twisted pair."""

    medium: Annotated[Literal["multimode", "single-mode", "twisted-pair"], Choice]
    connector: Label
    polarity: Label
    legs: Ways = 1
    breaks_out_to: Label | None = None
    """For a splitter that stays at the switch: the connector of the fibres that go on from it."""

    @model_validator(mode="after")
    def _only_a_splitter_breaks_out(self) -> Self:
        if self.breaks_out_to and self.legs == 1:
            remedy = "Set `legs`, or remove this line."
            raise InvalidError("only a splitter breaks out", remedy, ("breaks_out_to",))
        return self


class DirectAttach(Cable):
    """A copper cable with its own plugs, from one cage of a switch."""

    cage: Label
    gbps: Count
    links: Ways
    far_cage: Label
    legs: Ways = 1


class ActiveOptical(Cable):
    """A fibre with its transceivers fixed on, between two cages of one port each."""

    cage: Label
    gbps: Count
    switches: Annotated[tuple[Label, ...], Field(min_length=1, max_length=16)]
    """The models whose links take it."""


class Product(Offer):
    """Its `order_number` holds whatever the site. The others depend on one thing each."""

    order_number: OrderNumber | None = None
    by_airflow: dict[Airflow, OrderNumber] = Field(default_factory=dict)
    by_years: dict[Years, OrderNumber] = Field(default_factory=dict)
    """By the term of support."""
    by_switch: dict[Label, OrderNumber] = Field(default_factory=dict)
    """By the model of its group's east-west switches."""
    has_term: bool = False
    """Whether the buyer must also name a term of support, beside what there is to `choose`."""
    switch_notes: dict[Label, Text] = Field(default_factory=dict)
    """What to note only with one model of east-west switch."""

    @model_validator(mode="after")
    def _is_ordered_one_way(self) -> Self:
        given = [key for key in _ANSWERS if getattr(self, key)]
        if given[1:]:
            cause = f"`{given[0]}` says already how this is ordered"
            raise InvalidError(
                cause, "Keep one of the two, and put remarks in `note`.", (given[1],)
            )
        return self


class Equipment(Product):
    includes: Annotated[tuple[Label, ...], Field(max_length=16)] = ()
    """The licences and support that come with it."""


class Licence(Product):
    """A licence or a support contract, and the devices that need it: those that meet every key."""

    description: Text = ""
    category: Annotated[Literal["licence", "support"], Choice] = "licence"
    per: Annotated[Literal["device", "gpu"], Choice] = "device"
    roles: Patterns = ()
    models: Patterns = ()
    """With `*` for any text."""
    systems: Annotated[tuple[Literal["cumulus", "mlnx-os", "nvos"], ...], Field(max_length=3)] = ()
    """Of switches."""
    east_west: Annotated[Literal["ethernet", "infiniband"], Choice] | None = None
    """The fabric of the device's compute group."""
    transferable: bool = False
    """Whether one that is freed can serve a device of another model."""


class Parts(Entry):
    """Of the transceivers and cables, the first that fits is taken."""

    transceivers: dict[Label, Transceiver] = Field(default_factory=dict)
    cords: dict[CablePart, Cord] = Field(default_factory=dict)
    direct_attach: dict[CablePart, DirectAttach] = Field(default_factory=dict)
    active_optical: dict[CablePart, ActiveOptical] = Field(default_factory=dict)
    equipment: dict[Label, Equipment] = Field(default_factory=dict)
    """By model. The rack that nodes are delivered in is their model with `-rack`."""
    licences: dict[Label, Licence] = Field(default_factory=dict)

    @classmethod
    def as_changes(cls, data: Tree) -> Tree:
        """An entry that says how it is ordered drops the other ways that it would inherit."""
        return data | {
            section: {name: _without_other_answers(entry) for name, entry in entries.items()}
            for section, entries in data.items()
            if section != "sources" and isinstance(entries, dict)
        }


def _without_other_answers(entry: object) -> object:
    if not (isinstance(entry, dict) and any(map(entry.get, _ANSWERS))):
        return entry
    return dict.fromkeys((*_ANSWERS, "order_numbers")) | entry
