"""What all resources have in common. The input is an intent, and the output is what was seen."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import ClassVar

from pydantic import Field

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.trees import at, merged
from aifactory_iac.pulumi.provider.config import Config, Properties, Values
from aifactory_iac.pulumi.provider.run import Device, Run

_MAY_BE_SECRET = re.compile(r"(?i)passw|pwd|secret|url|variables|hosts|files")
_LONGEST_VALUES = 160
_BOOKKEEPING = re.compile(r"(.+\.)?(deviceId|site|slug|server)")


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


def _difference(path: str, before: Values, after: Values) -> str:
    """With the two values, if they are short and can be no secret."""
    *above, key = path.split(".")
    old, new = (at(values, *above).get(key) for values in (before, after))
    words = re.sub(r'\["(.*)"\]|\.(\w+)', r" \1\2", path)
    text = f"{words}: " + " -> ".join("unset" if v is None else as_text(v) for v in (old, new))
    is_shown = old != new and len(text) <= _LONGEST_VALUES and not _MAY_BE_SECRET.search(text)
    return text if is_shown else f"{words} differs"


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

    def __init__(self, reason: DeviceError) -> None:
        super().__init__(reason.device, reason.cause, reason.remedy)
        self.reason = reason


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

    @property
    def label(self) -> str:
        """What a summary calls it. Empty if there is no device behind it."""
        return self.device if isinstance(self, Device) else ""

    def attempt(self, run: Run, before: Values | None) -> tuple[Values, tuple[str, ...]]:
        """The outputs and the warnings of `create`, and of `update`, which knows the old outputs.

        Pulumi stops at the first error, so a device that is left out reports none. The program
        reads `failure`, and fails when all else is done.
        """
        try:
            seen = self.apply(run, before)
        except LeftOutError as error:
            run.report.failed(self.label, error.reason)
            return (before or self._identity()) | {"failure": str(error)}, (str(error),)
        run.report.warned(self.label, seen.warnings)
        return self.outputs(seen, self.credentials(run.stack)), seen.warnings

    def _identity(self) -> Values:
        return self.model_dump(by_alias=True, include={"site", *Device.model_fields})

    def apply(self, run: Run, before: Values | None) -> Seen:
        return Seen()

    def preview(self, run: Run, before: Values | None) -> None:
        """Tells the report what `apply` would do. It calls no device."""
        if before is None:
            lines = [f"added to the stack ({type(self).__name__})"]
        elif "failure" in before or not self.changes(before, run.stack):
            lines = ["another try, since its last update failed"]
            # After a first update that failed, the stack has only its name and address.
            if before.keys() - {"failure", *self._identity()}:
                lines += self._differences(before, run)
        else:
            lines = list(self._differences(before, run)) or ["only its record in the stack"]
        run.report.changed(self.label, lines)

    def _differences(self, before: Values, run: Run) -> Iterator[str]:
        after = self.values()
        for path, change in self.changes(before, run.stack).items():
            if path == "drift":
                yield from (f"drift: {line}" for line in before["drift"])
            elif path == "credentials":
                yield "a password or secret changes"
            elif path == "powerCycle":
                yield "a power cycle"
            elif path != "failure" and not (change is Change.ADD and _BOOKKEEPING.fullmatch(path)):
                yield _difference(path, before, after)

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
