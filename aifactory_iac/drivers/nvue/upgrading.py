"""Bring one switch to its release: drain, install, reboot, reapply, check and undrain.

The switch itself tells how far an earlier run came: by its release, and by whether it is drained.
"""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.files import write_whole
from aifactory_iac.drivers.nvue import health
from aifactory_iac.drivers.nvue.client import Client, connect
from aifactory_iac.drivers.nvue.converging import Options, Outcome, converge, wait_for_others
from aifactory_iac.drivers.nvue.images import Image, Installer
from aifactory_iac.drivers.nvue.releases import is_later_patch, running_release
from aifactory_iac.drivers.nvue.secrets import Secrets
from aifactory_iac.drivers.nvue.trees import Tree, commands, patched
from aifactory_iac.drivers.waiting import patiently
from aifactory_iac.errors import DeviceError

DRAIN: Tree = {"maintenance": {"unit": {"all-protocols": {"mode": "enabled"}}}}


@dataclass(frozen=True)
class Upgrade:
    image: Image
    is_exact: bool = True
    """Otherwise a switch on a later patch level of the same X.Y stays on it."""
    drain_seconds: float = 30
    """For routes to spread: after the drain, and again before the undrain."""
    install_seconds: float = 1800
    boot_seconds: float = 1200

    def is_met_by(self, running: str) -> bool:
        wanted = self.image.release
        return running == wanted or (not self.is_exact and is_later_patch(running, wanted))


def upgrade(endpoint: Endpoint, wanted: Tree, options: Options, goal: Upgrade) -> Outcome:
    """Raises `DeviceError`, and then the switch is as it was, or drained."""
    # One that is missing must not be found out after the reboot.
    Secrets.of(endpoint.name, wanted, options.secrets)
    with connect(endpoint) as client:
        wait_for_others(client, options.timing)
        return _Run(endpoint, client, wanted, replace(options, release=""), goal).make()


@dataclass(frozen=True)
class _Run:
    endpoint: Endpoint
    client: Client
    wanted: Tree
    options: Options
    goal: Upgrade

    def make(self) -> Outcome:
        running, before = running_release(self.client), self.client.config()
        found = Outcome([], health.is_new(before), was_drained=health.is_drained(before))
        if self.goal.is_met_by(running):
            return self._resume() if found.was_drained else found
        if not self.goal.image.url:
            cause = f"it runs {running}, and there is no image of {self.goal.image.release}"
            raise DeviceError(self.client.name, cause, "Set `releases.images` in the site file.")
        drain = [] if found.was_drained or found.was_new else commands({}, DRAIN, DRAIN)
        lines = [*drain, *self.goal.image.commands()]
        if self.options.check:
            return replace(found, commands=lines)
        return replace(found, commands=[*lines, *self._upgrade(before)])

    def _upgrade(self, before: Tree) -> list[str]:
        installer = Installer(self.client, self.goal.image, self.goal.install_seconds)
        installer.fetch()
        if health.is_new(before):
            installer.install()
            installer.reboot(self.goal.boot_seconds)
            return []
        sessions = health.configured(before)
        up = health.established(self.client, sessions)
        self._require_partners(up)
        self._note(sessions - up)
        self._drain(before)
        try:
            installer.install()
            # An install takes minutes, in which a partner may fail.
            self._require_partners(up)
            installer.reboot(self.goal.boot_seconds)
            return self._finish(up & health.staying(before, self.wanted))
        except DeviceError as error:
            raise _left_drained(error) from None

    def _resume(self) -> Outcome:
        found = converge(self.endpoint, self.wanted, replace(self.options, check=True))
        if self.options.check or not found.commands:
            return found
        # With no undrain ahead, a session that is down is no reason to stop.
        sessions = set() if health.is_drained(self.wanted) else health.configured(self.wanted)
        excused = self._noted()
        try:
            lines = self._finish({session for session in sessions if str(session) not in excused})
        except DeviceError as error:
            raise _left_drained(error) from None
        return replace(found, commands=lines)

    def _drain(self, before: Tree) -> None:
        """The new config may be one that the old release does not take, so only add to the old."""
        keep = [(section,) for section in before]
        converge(self.endpoint, DRAIN, replace(self.options, keep=keep))
        time.sleep(self.goal.drain_seconds)

    def _finish(self, must_return: set[health.Session]) -> list[str]:
        lines = converge(self.endpoint, patched(self.wanted, DRAIN), self.options).commands
        lost = patiently(
            lambda: must_return - health.established(self.client, must_return),
            lambda lost: not lost,
            self.options.timing.health,
        )
        if lost:
            cause = f"BGP is down on {health.listed(lost)} after the upgrade"
            remedy = "Mend that, or undrain it as it is with aifactory.iac.switches."
            raise DeviceError(self.client.name, cause, remedy)
        if not health.is_drained(self.wanted):
            time.sleep(self.goal.drain_seconds)
            lines += converge(self.endpoint, self.wanted, self.options).commands
        self._note(set())
        return lines

    def _require_partners(self, up: set[health.Session]) -> None:
        health.require_partners(self.client.name, self.options.partners, has_sessions=bool(up))

    @property
    def _notes(self) -> Path | None:
        """The sessions that were down before, which a rerun cannot learn from the switch."""
        backups = self.options.backups
        return backups and backups / self.client.name / "down-before-upgrade.txt"

    def _note(self, down: set[health.Session]) -> None:
        if self._notes and down:
            write_whole(self.client.name, self._notes, "\n".join(sorted(map(str, down))))
        elif self._notes:
            self._notes.unlink(missing_ok=True)

    def _noted(self) -> list[str]:
        return self._notes.read_text().splitlines() if self._notes and self._notes.exists() else []


def _left_drained(error: DeviceError) -> DeviceError:
    remedy = error.remedy.removeprefix("It was not changed. ")
    return DeviceError(error.device, error.cause, f"It stays drained until a rerun. {remedy}")
