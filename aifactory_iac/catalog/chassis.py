"""What takes room in a rack."""

import re
from collections.abc import Mapping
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

    @property
    def is_infiniband(self) -> bool:
        return False

    @property
    def management_ports(self) -> Mapping[str, Management]:
        """What answers behind each. A switch has none of these."""
        return {}

    @property
    def management_port(self) -> str:
        """Its host's, or else its first."""
        ports = self.management_ports
        for port, kind in ports.items():
            if kind == "host":
                return port
        return next(iter(ports), "")


class Appliance(Chassis):
    management: dict[Word, Management] = Field(max_length=8)
    """Its 1G ports by name, and what answers behind each."""

    @property
    def management_ports(self) -> Mapping[str, Management]:
        return self.management

    @model_validator(mode="after")
    def _port_names_are_free(self) -> Self:
        for port in self.management:
            if re.fullmatch(r"(ns|st|ib|bond|port)[0-9]+|ew[0-9]+p[0-9]", port):
                cause = "this is the name of a data port"
                raise InvalidError(cause, "Call it, say, mgmt or bmc.", ("management", port))
        return self
