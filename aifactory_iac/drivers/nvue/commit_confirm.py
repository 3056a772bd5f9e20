"""Apply a revision under the rollback timer. Confirm it if the switch is healthy and lets us in."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.trees import Tree
from aifactory_iac.drivers.nvue import health, multihoming
from aifactory_iac.drivers.nvue.client import Client, RefusedError, Revision
from aifactory_iac.drivers.nvue.health import Health
from aifactory_iac.drivers.nvue.login import DeniedError
from aifactory_iac.drivers.nvue.outages import Downstream
from aifactory_iac.drivers.polling import UnreachableError, poll_until

_LOCKED_OUT = "the new config locks us out"
_ALLOW_US = " If a filter did that, run from an admin server or name yours in `access.allow.api`."
_TIMER_RESTORES = "Nothing was confirmed, so its timer restores the old config."


@dataclass(frozen=True)
class Timing:
    """In seconds."""

    apply: float = 300
    """For the switch to apply a revision, or to undo one."""
    settle: float = 10
    """Before sessions are judged: one that is going to drop must have had time to."""
    health: float = 90
    """After that, for the sessions and the bonds to be back."""
    rollback: int = 300
    """The switch's own timer."""


class UnhealthyError(DeviceError):
    """The switch does not keep the revision. The caller sees to it that the old config is back."""


@dataclass(frozen=True)
class CommitConfirm:
    client: Client
    revision: str
    config: Tree
    """What the revision holds."""
    timing: Timing

    def run(self, must_stay: Health, behind: Downstream) -> bool:
        """Whether the switch waited for the confirmation, as it was asked to.

        Raises `UnhealthyError` once the switch has given the revision up.
        """
        try:
            state = self._start()
            if trouble := self._lock_out():
                self._give_up(state)
                raise self._unhealthy(trouble, _ALLOW_US)
            if trouble := self._outage(must_stay, behind):
                self._give_up(state)
                raise self._unhealthy(trouble)
            if state.awaits_confirmation:
                self._confirm()
            return state.awaits_confirmation
        except DeniedError as error:
            # Each further try would count towards locking the account.
            remedy = f"{_TIMER_RESTORES} That takes up to {self._timer} s."
            raise DeviceError(self.client.name, f"{_LOCKED_OUT}: {error.cause}", remedy) from None
        except UnreachableError as error:
            cause = f"the connection was lost after the apply: {error.cause}"
            remedy = "Unless it was confirmed, its timer restores the old config. Run again."
            raise DeviceError(self.client.name, cause, remedy) from None

    @property
    def _timer(self) -> int:
        """The default has room for the bonds' default start-up delay, and not for a longer one."""
        longer = multihoming.startup_delay(self.config) - multihoming.DEFAULT_STARTUP_DELAY
        return self.timing.rollback + max(0, longer)

    def _start(self) -> Revision:
        # The request may have arrived though its answer did not; the revision's state tells.
        with suppress(UnreachableError):
            self.client.apply_with_timer(self.revision, self._timer)
        state = self._wait(lambda s: s.awaits_confirmation or s.is_applied or s.has_failed)
        if state.has_failed:
            raise self._unhealthy(f"it did not keep the config ({_explained(state)})")
        if not (state.awaits_confirmation or state.is_applied):
            cause = f"the apply timed out after {self.timing.apply:g} s, in state '{state.state}'"
            raise DeviceError(self.client.name, cause, f"{_TIMER_RESTORES} Run again.")
        return state

    def _lock_out(self) -> str:
        with suppress(DeviceError):
            self.client.log_in_anew()
            return ""
        # Silence is a lock-out only while the open connection has its answers.
        self._wait(lambda _: True)
        try:
            poll_until(self.client.log_in_anew, lambda _: True, self.timing.settle)
        except DeviceError as error:
            return f"{_LOCKED_OUT}: {error.cause}"
        return ""

    def _outage(self, expected: Health, behind: Downstream) -> str:
        if not (expected or behind):
            return ""
        time.sleep(self.timing.settle)
        if lost := health.lost(self.client, expected, self.config, self.timing.health):
            return f"the new config took {lost.as_outage()}"
        # The sessions are back, so the routes over them need no longer than to settle.
        names = behind.cut_off(self.timing.settle if expected.sessions else self.timing.health)
        return f"the new config cut OOB off at {health.listed(names)}" if names else ""

    def _confirm(self) -> None:
        def confirm() -> Revision:
            if (state := self.client.revision(self.revision)).awaits_confirmation:
                # The timer may end between the two requests. The revision's state tells.
                with suppress(RefusedError):
                    self.client.confirm(self.revision)
            return state

        poll_until(confirm, lambda _: True, self.timing.apply)
        state = self._wait(lambda s: s.is_applied or s.has_failed)
        if not state.is_applied:
            raise self._unhealthy(f"it did not take the confirmation ({_explained(state)})")

    def _give_up(self, state: Revision) -> None:
        if state.awaits_confirmation:
            # A switch that does not take this request still has its timer.
            with suppress(RefusedError, UnreachableError):
                self.client.reject(self.revision)
            self._wait(lambda s: s.has_failed or s.is_applied, self._timer)

    def _wait(self, enough: Callable[[Revision], bool], longer: float = 0) -> Revision:
        seconds = self.timing.apply + longer
        return poll_until(lambda: self.client.revision(self.revision), enough, seconds)

    def _unhealthy(self, cause: str, advice: str = "") -> UnhealthyError:
        return UnhealthyError(self.client.name, cause, f"It is back on its old config.{advice}")


def _explained(state: Revision) -> str:
    return ": ".join(filter(None, state))
