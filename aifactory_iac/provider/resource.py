"""What all resources have in common. The input is an intent, and the output is what was seen."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar, Self

from pydantic import Field

from aifactory_iac.intent.tree import merged
from aifactory_iac.provider.config import Config
from aifactory_iac.provider.properties import Change, Properties, Values, differences
from aifactory_iac.provider.run import Run


class Remarks(Properties):
    """The outputs that have no input of the same name."""

    drift: tuple[str, ...] = ()
    """What else the next update would change."""
    pending: Values = Field(default_factory=dict)
    """The inputs that wait for a power cycle."""
    credentials: str = ""
    """A digest of the secrets that the device was given."""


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

    @classmethod
    def token(cls) -> str:
        return f"aifactory:index:{cls.__name__}"

    def objections(self, old: Self, config: Config) -> Iterator[tuple[str, str]]:
        """For `check`: each input that may not change so, and why."""
        yield from ()

    def apply(self, run: Run, before: Values | None) -> Seen:
        """For `create`, and for `update`, which knows the old outputs."""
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
        if not config.allow_reboot:
            seen = merged(seen, pending)
        wanted = self.outputs(Seen(), self.credentials(config))
        for name in self.advisory:
            seen.pop(name, None)
            wanted.pop(name, None)
        return dict(differences(seen, wanted))


class Gate(Resource):
    """Nothing but a place in the order: it depends on one wave, and the next depends on it."""


class Checks(Resource):
    """The findings that the site file accepts, for a policy to judge."""

    site: str
    failures: tuple[str, ...] = ()
