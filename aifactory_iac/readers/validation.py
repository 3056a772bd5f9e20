"""A document checked against a pydantic model, with one clear error if it fails."""

import re
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from aifactory_iac.common.errors import InputError, KeyPath, quoted, suggest
from aifactory_iac.readers.documents import Document


class InvalidError(ValueError):
    """Raised by validators. `key` leads from the validated value to the fault."""

    def __init__(self, cause: str, remedy: str, key: KeyPath = ()) -> None:
        super().__init__(f"{cause}. {remedy}")
        self.cause, self.remedy, self.key = cause, remedy, key


class Model(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
        # What is refused may be a password.
        hide_input_in_errors=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, data: Any) -> Any:
        """A section whose lines are all commented out is no error."""
        if not isinstance(data, dict):
            return data
        optional = {name for name, field in cls.model_fields.items() if not field.is_required()}
        return {k: v for k, v in data.items() if v is not None or k not in optional}


def _as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _folded(value: Any) -> Any:
    return value.strip().lower().replace("_", "-") if isinstance(value, str) else value


Text = Annotated[str, BeforeValidator(_as_text)]
Choice = BeforeValidator(_folded)

M = TypeVar("M", bound=BaseModel)


def with_defaults(section: type[M]) -> M:
    """For a section that may be left out. Calling its model would build a second validator."""
    return Field(default_factory=lambda: section.model_construct())


_WANTED = {
    "int": "a whole number",
    "float": "a number",
    "finite": "a number",
    "bool": "true or false",
    "string": "text",
    "list": "a list, such as [a, b]",
    "tuple": "a list, such as [a, b]",
    "dict": "indented `key: value` lines",
    "model": "indented `key: value` lines",
}
# What engineers write for a key, where the nearest spelling would mislead them.
_OTHER_WORDS = {
    "as": "asn",
    "remote_as": "asn",
    "speed": "gbps",
    "neighbors": "peers",
    "neighbours": "peers",
    "routers": "peers",
    "interfaces": "ports",
}
_WITH_A_UNIT = re.compile(r"(\d{1,9}) ?(?:G|Gb/s|Gbps|GbE|kW|kg|m|U|%)", re.IGNORECASE)
_SIZES = ("gpus", "servers", "size")


def validate(model: type[M], document: Document) -> M:
    try:
        return model.model_validate(document.data)
    except ValidationError as error:
        errors = error.errors()
        # A list is too short without the items that were refused; they are the cause.
        around = {e["loc"][:length] for e in errors for length in range(len(e["loc"]))}
        causes = [e for e in errors if e["type"] != "too_short" or e["loc"] not in around]
        # A misspelt key also makes the right one go missing; the misspelling is the cause.
        first = min(causes, key=lambda e: (e["type"] == "missing", document.line_of(e["loc"])))
        raise _explain(first, model, document) from None


def _explain(error: ErrorDetails, model: type[BaseModel], document: Document) -> InputError:
    key = tuple(part for part in error["loc"] if part != "[key]")
    kind, value, context = error["type"], error["input"], error.get("ctx", {})
    if isinstance(invalid := context.get("error"), InvalidError):
        return document.error((*key, *invalid.key), invalid.cause, invalid.remedy)
    if kind == "extra_forbidden":
        return document.error(key, "unknown key", _instead_of(key[-1], known_keys(model, key[:-1])))
    if kind == "missing":
        example = 1 if key == ("format",) else "..."
        return document.error(key, "this key is missing", f"Add a line `{key[-1]}: {example}`.")
    if kind in ("literal_error", "enum"):
        choices = re.findall(r"[\w.-]+", context["expected"].replace(" or ", ", "))
        return document.error(key, f"{quoted(value)} is not a choice here", suggest(value, choices))
    family, _, failure = kind.partition("_")
    if family in _WANTED and failure in ("type", "parsing", "from_float", "number"):
        remedy = f"Write {_WANTED[family]}."
        if family in ("int", "float") and (number := _WITH_A_UNIT.fullmatch(str(value))):
            remedy = f"Write {_WANTED[family]} without a unit, such as {number[1]}."
        return document.error(key, f"{quoted(value)} is of the wrong type", remedy)
    remedy = re.sub(r"^\w+ should", "It must", error["msg"]).removesuffix(".")
    remedy = remedy.replace(" after validation", "")
    return document.error(key, f"{quoted(value)} is not allowed here", f"{remedy}.")


def _instead_of(unknown: str | int, known: list[str]) -> str:
    word = str(unknown).lower().replace("-", "_")
    if word in _SIZES and {"units", "nodes"} <= set(known):
        return "Give the size as `units` or `nodes`."
    return suggest(_OTHER_WORDS[word] if _OTHER_WORDS.get(word) in known else unknown, known)


def known_keys(model: type[BaseModel], key: KeyPath) -> list[str]:
    """The keys that `model` takes under `key`."""
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    if not key:
        return list(fields)
    inner = _model_in(fields[str(key[0])].annotation) if key[0] in fields else None
    return known_keys(inner or model, key[1:])


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
