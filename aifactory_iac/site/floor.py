"""The `floor` section: where the racks stand, and the way that cables take between them."""

from typing import Annotated, Literal

from pydantic import Field

from aifactory_iac.catalog.entry import matching
from aifactory_iac.document import Choice, Model, Text

Coordinate = Annotated[float, Field(ge=-10_000, le=10_000)]
Tray = Annotated[Text, matching(r"[^\x00-\x1f]{1,40}", "Use one line of up to 40 characters.")]
Colour = Annotated[
    Literal["aqua", "black", "blue", "green", "grey", "orange", "red", "violet", "white", "yellow"],
    Choice,
]


class Spot(Model):
    x_m: Coordinate
    """Along the rows."""
    y_m: Coordinate
    """Across them."""


class Trays(Model):
    east_west: Tray = "T1"
    north_south: Tray = "T2"
    storage: Tray = "T3"
    oob: Tray = "T4"


class Colours(Model):
    east_west: Colour = "green"
    north_south: Colour = "blue"
    storage: Colour = "orange"
    oob: Colour = "grey"


class Floor(Model):
    racks_per_row: Annotated[int, Field(ge=1, le=1000)] | None = None
    """Default: 16, or as many more as make a pod square."""
    rack_width_m: Annotated[float, Field(ge=0.3, le=10)] = 0.6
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
    trays: Trays = Field(default_factory=Trays)
    """What the installers call each network's tray."""
    colours: Colours = Field(default_factory=Colours)
    """Of each network's labels and ties."""
