"""The `bill` section."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from aifactory_iac.document import Choice, InvalidError, Model, Text
from aifactory_iac.errors import quoted
from aifactory_iac.site.fields import Several


def _without_sign(value: Any) -> Any:
    return value.removesuffix("%").strip() if isinstance(value, str) else value


Percent = Annotated[float, Field(ge=0, le=100), BeforeValidator(_without_sign)]
NetworkName = Annotated[Literal["east-west", "north-south", "storage", "oob"], Choice]


class Spares(Model):
    """In percent, by the bill's category."""

    server: Percent = 0
    switch: Percent = 0
    transceiver: Percent = 0
    fibre: Percent = 0
    splitter: Percent = 0
    copper: Percent = 0


def _from_one_figure(value: Any) -> Any:
    if isinstance(value, dict | Spares):
        return value
    try:
        percent = TypeAdapter(Percent).validate_python(value)
    except ValidationError:
        remedy = "Write a number from 0 to 100, or one for each category, as in {fibre: 5}."
        raise InvalidError(f"{quoted(value)} is not a percentage", remedy) from None
    return dict.fromkeys(("transceiver", "fibre", "splitter", "copper"), percent)


SparesOrOneFigure = Annotated[
    Spares, BeforeValidator(_from_one_figure, json_schema_input_type=Percent | Spares)
]


class Bill(Model):
    spares: SparesOrOneFigure = Field(default_factory=Spares)
    """Percent to add to each part: one figure for optics and cables, or one for each category."""
    direct_attach: Several[NetworkName] = ("north-south", "storage")
    """The networks whose shortest links are passive copper."""
    parts: Text = "linkx"
    """Your own transceivers and cables, as a file beside this one."""
