"""What takes room in a rack."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from aifactory_iac.catalog.entry import Entry, Label, Word
from aifactory_iac.readers.validation import Choice, InvalidError

Management = Annotated[Literal["host", "bmc", "dpu"], Choice]


class Chassis(Entry):
    model: Label
    height_u: Annotated[int, Field(ge=1, le=60)]
    power_kw: Annotated[float, Field(ge=0)]
    weight_kg: Annotated[float, Field(ge=0)]
    heat_to_liquid: Annotated[float, Field(ge=0, le=1)] = 0
    """The share of its heat that coolant takes away; the rest goes to the air."""


class Appliance(Chassis):
    management: dict[Word, Management] = Field(max_length=8)
    """Its 1G ports by name, and what answers behind each."""

    @model_validator(mode="after")
    def _port_names_are_free(self) -> Self:
        for port in self.management:
            if re.fullmatch(r"(ns|st|ib|bond|port)[0-9]+|ew[0-9]+p[0-9]", port):
                cause = "this is the name of a data port"
                raise InvalidError(cause, "Call it, say, mgmt or bmc.", ("management", port))
        return self
