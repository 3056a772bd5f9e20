"""Pulumi's properties as models, and the places where two sets of them differ."""

import json
import re
from collections.abc import Iterator
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

Values = dict[str, Any]


class Properties(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
    )

    def values(self) -> Values:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)


class Change(StrEnum):
    ADD = "add"
    DELETE = "delete"
    UPDATE = "update"


def differences(old: Values, new: Values, above: str = "") -> Iterator[tuple[str, Change]]:
    """By property path."""
    for key in {**old, **new}:
        if key not in old:
            yield _path(above, key), Change.ADD
        elif key not in new:
            yield _path(above, key), Change.DELETE
        elif isinstance(old[key], dict) and isinstance(new[key], dict):
            yield from differences(old[key], new[key], _path(above, key))
        elif old[key] != new[key]:
            yield _path(above, key), Change.UPDATE


def _path(above: str, key: str) -> str:
    if re.fullmatch(r"[A-Za-z_]\w*", key):
        return f"{above}.{key}" if above else key
    return '{}["{}"]'.format(above, key.replace('"', r"\""))


def as_text(value: object) -> str:
    """Pulumi shows a change inside JSON text, and carries one text faster than many values."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"))
