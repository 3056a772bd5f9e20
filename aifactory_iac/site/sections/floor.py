"""The `racks`, `floor` and `bill` sections: what is built, where it stands, and of what parts."""

from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
)

from aifactory_iac.catalog.entry import matching
from aifactory_iac.catalog.parts import Airflow, Years
from aifactory_iac.common.errors import quoted
from aifactory_iac.readers.validation import Choice, InvalidError, Model, Text, with_defaults
from aifactory_iac.site.fields import Positive, Several

Coordinate = Annotated[float, Field(ge=-10_000, le=10_000)]
Tray = Annotated[Text, matching(r"[^\x00-\x1f]{1,40}", "Use one line of up to 40 characters.")]
Colour = Annotated[
    Literal["aqua", "black", "blue", "green", "grey", "orange", "red", "violet", "white", "yellow"],
    Choice,
]


class RackLimits(Model):
    height_u: Annotated[int, Field(ge=1, le=60)] | None = None
    """In rack units. Default: 48, or the architecture's for a rack of nodes."""
    power_kw: Positive | None = None
    """What it may draw. Default: 30, or the architecture's for a rack of nodes."""
    weight_kg: Positive | None = None
    """What it may carry. Default: 1,000, or the architecture's for a rack of nodes."""


class Racks(RackLimits):
    compute: RackLimits = with_defaults(RackLimits)
    """For the racks of GPU nodes, where they differ from the others."""


class Spot(Model):
    x_m: Coordinate
    """Along the rows."""
    y_m: Coordinate
    """Across them."""


class Trays(Model):
    east_west: Tray = "T1"
    """For east-west."""
    north_south: Tray = "T2"
    """For north-south."""
    storage: Tray = "T3"
    """For storage."""
    oob: Tray = "T4"
    """For OOB."""


class Colours(Model):
    east_west: Colour = "green"
    """For east-west."""
    north_south: Colour = "blue"
    """For north-south."""
    storage: Colour = "orange"
    """For storage."""
    oob: Colour = "grey"
    """For OOB."""


class Floor(Model):
    racks_per_row: Annotated[int, Field(ge=1, le=1000)] | None = None
    """The length of a row. Default: 16, or as many more as make a pod square."""
    rack_width_m: Annotated[float, Field(ge=0.3, le=10)] = 0.6
    """From one rack of a row to the next."""
    row_pitch_m: Annotated[float, Field(ge=0.6, le=1000)] = 3
    """From one row to the next: a rack's depth and an aisle."""
    aisle_m: Annotated[float, Field(ge=0, le=1000)] = 2.4
    """Between the ends of two rows."""
    tray_height_m: Annotated[float, Field(ge=-5, le=30)] = 2.7
    """Above the floor; below 0 for trays under a raised floor."""
    slack_m: Annotated[float, Field(ge=0, le=100)] = 1
    """Added to every cable, for bends and for the way across its racks."""
    pods: dict[Annotated[int, Field(ge=0)], Spot] = Field(default_factory=dict)
    """Where a pod's first rack stands, by the pod's number. Its other racks move with it."""
    racks: dict[Text, Spot] = Field(default_factory=dict)
    """Where single racks stand, by name."""
    trays: Trays = with_defaults(Trays)
    """What the installers call each network's tray."""
    colours: Colours = with_defaults(Colours)
    """Of each network's labels and ties."""


def _without_sign(value: Any) -> Any:
    return value.removesuffix("%").strip() if isinstance(value, str) else value


Percent = Annotated[float, Field(ge=0, le=100), BeforeValidator(_without_sign)]
NetworkName = Annotated[Literal["east-west", "north-south", "storage", "oob"], Choice]


class Spares(Model):
    """In percent, by the bill's category."""

    server: Percent = 0
    """Percent more servers."""
    switch: Percent = 0
    """Percent more switches."""
    transceiver: Percent = 0
    """Percent more transceivers."""
    fibre: Percent = 0
    """Percent more fibres."""
    splitter: Percent = 0
    """Percent more splitters."""
    coupler: Percent = 0
    """Percent more couplers."""
    copper: Percent = 0
    """Percent more copper cables."""


def _from_one_figure(value: Any) -> Any:
    if isinstance(value, dict | Spares):
        return value
    try:
        percent = TypeAdapter(Percent).validate_python(value)
    except ValidationError:
        remedy = "Write a number from 0 to 100, or one for each category, as in {fibre: 5}."
        raise InvalidError(f"{quoted(value)} is not a percentage", remedy) from None
    return dict.fromkeys(("transceiver", "fibre", "splitter", "coupler", "copper"), percent)


SparesOrOneFigure = Annotated[
    Spares, BeforeValidator(_from_one_figure, json_schema_input_type=Percent | Spares)
]


class Bill(Model):
    spares: SparesOrOneFigure = with_defaults(Spares)
    """Percent to add to each part: one figure for optics and cables, or one for each category."""
    direct_attach: Several[NetworkName] = ("north-south", "storage")
    """The networks whose shortest links are passive copper."""
    parts: Text = "linkx"
    """Your own transceivers, cables, order numbers and licences, as a file beside this one."""
    airflow: Airflow | None = None
    """Of the switches that are sold both ways: power to connectors, or connectors to power."""
    support_years: Years | None = None
    """The term of support and subscriptions."""
    without: Several[Text] = ()
    """The licences and support to leave out."""
