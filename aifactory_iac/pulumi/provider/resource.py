"""What all resources have in common. The input is an intent, and the output is what was seen."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import ClassVar

from pydantic import Field

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.trees import merged
from aifactory_iac.pulumi.provider.config import Config, Properties, Values
from aifactory_iac.pulumi.provider.run import Device, Run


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


class Remarks(Properties):
    """The outputs that have no input of the same name."""

    drift: tuple[str, ...] = ()
    """What else the next update would change."""
    pending: Values = Field(default_factory=dict)
    """The inputs that wait for a power cycle."""
    failure: str = ""
    """Why the last update left the device out. The next one tries again."""
    credentials: str = ""
    """A digest of the secrets that the device was given."""


class LeftOutError(DeviceError):
    """One device has failed, which is no reason to stop the others."""


@dataclass(frozen=True)
class Seen:
    instead: Values = field(default_factory=dict)
    """Laid over the inputs: where the device differs from them. None stands for absent."""
    drift: tuple[str, ...] = ()
    pending: Values = field(default_factory=dict)
    warnings: tuple[str, ...] = ()


class Resource(Properties):
    """As it stands, a resource with no device behind it."""

    advisory: ClassVar[tuple[str, ...]] = ()
    """Inputs that steer an update, but are no reason for one."""

    site: str = ""
    """The name of the site that it belongs to."""
    accepts_findings: bool = Field(default=False, exclude=True)
    """Whether that site does. It is for a policy to judge, and no reason for an update."""

    @classmethod
    def token(cls) -> str:
        return f"aifactory:index:{cls.__name__}"

    def attempt(self, run: Run, before: Values | None) -> tuple[Values, tuple[str, ...]]:
        """The outputs and the warnings of `create`, and of `update`, which knows the old outputs.

        Pulumi stops at the first error, so a device that is left out reports none. The program
        reads `failure`, and fails when all else is done.
        """
        try:
            seen = self.apply(run, before)
        except LeftOutError as error:
            identity = self.model_dump(by_alias=True, include={"site", *Device.model_fields})
            return (before or identity) | {"failure": str(error)}, (str(error),)
        return self.outputs(seen, self.credentials(run.stack)), seen.warnings

    def apply(self, run: Run, before: Values | None) -> Seen:
        return Seen()

    def observe(self, run: Run) -> Seen:
        """For `read`. It changes nothing."""
        return Seen()

    @classmethod
    def release(cls, run: Run, outputs: Values) -> tuple[str, ...]:
        """For `delete`, which leaves the device as it is. Returns warnings."""
        return ()

    def credentials(self, config: Config) -> str:
        return ""

    def outputs(self, seen: Seen, credentials: str) -> Values:
        remarks = Remarks(drift=seen.drift, pending=seen.pending, credentials=credentials)
        return merged(self.values(), seen.instead) | remarks.values()

    def changes(self, outputs: Values, config: Config) -> dict[str, Change]:
        """For `diff`. It calls no device."""
        seen = dict(outputs)
        pending = seen.pop("pending", {})
        seen = merged(seen, pending)
        wanted = self.values() | Remarks(credentials=self.credentials(config)).values()
        for name in self.advisory:
            seen.pop(name, None)
            wanted.pop(name, None)
        return dict(differences(seen, wanted))


class Gate(Resource):
    """Nothing but a place in the order: it depends on one wave, and the next depends on it."""


class Checks(Resource):
    """The findings that the site file accepts, for a policy to judge; and the site's pools."""

    pools: dict[str, str] = Field(default_factory=dict)
    failures: tuple[str, ...] = ()
