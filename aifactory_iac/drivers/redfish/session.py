"""One visit to a BMC: where its parts are, and the account of what was found and done."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.polling import poll_until
from aifactory_iac.drivers.redfish.client import Client
from aifactory_iac.drivers.redfish.records import Record
from aifactory_iac.drivers.redfish.resources import RefusedError, Resource, dig, items, link, shows

_SECONDS_TO_SHOW = 10


@dataclass(frozen=True)
class Timing:
    """In seconds."""

    task: float = 1800
    """For a task, such as the installing of an image."""
    shutdown: float = 120
    """For an operating system to stop, before the power is cut."""
    boot: float = 1200
    """For a machine to start, and to show its new settings."""


@dataclass
class Outcome:
    changes: list[str] = field(default_factory=list)
    """What was changed, or in check mode would be."""
    pending: list[str] = field(default_factory=list)
    """What waits for a power cycle."""
    notes: list[str] = field(default_factory=list)
    """What was left out, and why."""
    firmware: dict[str, str] = field(default_factory=dict)
    mismatches: list[str] = field(default_factory=list)
    """The firmware that is not as asked."""
    is_left_off: bool = False
    found: dict[str, Any] = field(default_factory=dict)
    """The settings that were not as asked, by their field's name, with the values they had."""


class IncompleteError(DeviceError):
    """Something failed, after what `outcome` tells of."""

    def __init__(self, failures: list[DeviceError], outcome: Outcome) -> None:
        cause = "; ".join(failure.cause for failure in failures)
        super().__init__(failures[-1].device, cause, failures[-1].remedy)
        self.failures, self.outcome = failures, outcome


@dataclass
class BmcSession:
    client: Client
    check: bool
    timing: Timing
    record: Record
    allow: Collection[str] = ()
    outcome: Outcome = field(default_factory=Outcome)
    refusals: list[DeviceError] = field(default_factory=list)

    def change(self, line: str, make: Callable[[], object]) -> None:
        if not self.check:
            make()
        self.outcome.changes.append(line)

    def patch(self, line: str, resource: Resource, changes: Resource) -> None:
        def make() -> None:
            self.client.patch(link(resource), changes)
            visible = {name: value for name, value in changes.items() if name != "Password"}
            self.read_back(line, lambda: shows(self.client.get(link(resource)), visible))

        self.change(line, make)

    def read_back(self, change: str, is_shown: Callable[[], bool]) -> None:
        """A BMC may answer that it has taken a setting, and keep the old one."""
        if not poll_until(is_shown, bool, min(_SECONDS_TO_SHOW, self.timing.task)):
            cause = f"it accepted a change and did not make it ({change})"
            raise self.refusal(cause, "Make it with the vendor's tool, or update the firmware.")

    def remember(self, key: str, value: object) -> None:
        if not self.check:
            self.record.put(key, value)

    def require_untried(self, pending: list[str]) -> None:
        """A power cycle that has not brought these settings in is not repeated on every run."""
        if pending and set(pending) <= set(self.record.get("cycled_in_vain") or ()):
            cause = f"the last power cycle did not apply {'; '.join(pending)}"
            raise self.refusal(cause, f"Correct the site file. {self.record.way_out}")

    def refusal(self, cause: str, remedy: str) -> RefusedError:
        return RefusedError(self.client.name, cause, remedy)

    @contextmanager
    def step(self) -> Iterator[None]:
        """A setting that is refused does not keep the others from being made."""
        try:
            yield
        except RefusedError as error:
            self.refusals.append(error)

    def system(self) -> Resource:
        """The host as it is now."""
        return self.client.get(link(self._system))

    @cached_property
    def _system(self) -> Resource:
        """A GPU baseboard is a System too, but has no BIOS and cannot be reset."""

        def signs_of_a_host(system: Resource) -> tuple[bool, ...]:
            reset = dig(system, "Actions", "#ComputerSystem.Reset")
            return bool(reset), system.get("SystemType") != "DPU", bool(link(system, "Bios"))

        if not (systems := list(self.client.members(self.client.root, "Systems"))):
            raise self.refusal("it shows no system", "Check that this is a server's BMC.")
        return max(systems, key=signs_of_a_host)

    @cached_property
    def manager(self) -> Resource:
        """The one that we are talking to."""
        client = self.client
        if own := client.follow(client.root, "Links", "ManagerProvidingService"):
            return own
        named = map(client.follow, items(self._system, "Links", "ManagedBy"))
        managers = list(filter(None, named)) or list(client.members(client.root, "Managers"))
        if not managers:
            raise self.refusal("it shows no manager", "Check that this is a server's BMC.")
        return max(managers, key=lambda manager: manager.get("ManagerType") == "BMC")


@contextmanager
def open_session(session: BmcSession) -> Iterator[BmcSession]:
    """Ends the session, and raises `IncompleteError` for all that went wrong."""
    try:
        with session.client:
            yield session
    except DeviceError as error:
        raise IncompleteError([*session.refusals, error], session.outcome) from None
    if session.refusals:
        raise IncompleteError(session.refusals, session.outcome)
