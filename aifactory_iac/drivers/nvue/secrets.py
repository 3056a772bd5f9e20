"""The values that a config's references stand for."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Self

import msgspec

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.secrets import PREFIX, is_reference, is_secret, names_in
from aifactory_iac.common.trees import Tree
from aifactory_iac.drivers.nvue.commands import MASK, KeyPath

_NUMBER = re.compile(r"0|[1-9][0-9]{0,17}")


@dataclass(frozen=True)
class Secrets:
    values: Mapping[str, str] = field(repr=False)

    @classmethod
    def of(cls, device: str, config: Tree, given: Mapping[str, str]) -> Self:
        """Those that `config` refers to. Raises `DeviceError` if one is missing."""
        # Most configs have none, and their text shows that sooner than a walk through them.
        names = names_in(config) if PREFIX.encode() in msgspec.json.encode(config) else ()
        values = {name: look_up(name, given) for name in names}
        if missing := [name for name, value in values.items() if not value]:
            cause = f"no value was given for {', '.join(PREFIX + name for name in missing)}"
            remedy = (
                "Add it to `switch_secrets` in Ansible or to `aifactory:secrets` in Pulumi, "
                f"or set {_variable(missing[0])}."
            )
            raise DeviceError(device, cause, remedy)
        return cls(values)

    def put_into(self, config: Tree, path: KeyPath = ()) -> Tree:
        if not self.values:
            return config
        return {self._word(key): self._value(value, (*path, key)) for key, value in config.items()}

    def hidden(self, text: str) -> str:
        """A switch repeats what it refuses, as Python or as JSON would quote it."""
        spellings = {
            spelling
            for value in self.values.values()
            for spelling in (value, repr(value)[1:-1], json.dumps(value)[1:-1])
        }
        for spelling in sorted(spellings, key=len, reverse=True):
            text = text.replace(spelling, MASK)
        return text

    @contextmanager
    def kept_from_errors(self) -> Iterator[None]:
        try:
            yield
        except DeviceError as error:
            if (cause := self.hidden(error.cause)) == error.cause:
                raise
            raise DeviceError(error.device, cause, error.remedy) from None

    def _word(self, word: str) -> str:
        return self.values[word.removeprefix(PREFIX)] if is_reference(word) else word

    def _value(self, value: object, path: KeyPath) -> object:
        if isinstance(value, dict):
            return self.put_into(value, path)
        if not is_reference(value):
            return value
        # As in the site file, digits are a number. A password is always text.
        text = self._word(value)
        return int(text) if _NUMBER.fullmatch(text) and not is_secret(path) else text


def look_up(name: str, given: Mapping[str, str]) -> str:
    """Empty if there is none. A vault or a file often ends a value with a line break."""
    return (given.get(name) or os.getenv(_variable(name), "")).rstrip("\r\n")


def _variable(name: str) -> str:
    return f"AIFACTORY_SECRET_{name.upper()}"
