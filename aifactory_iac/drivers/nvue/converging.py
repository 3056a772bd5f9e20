"""Bring one switch to its config: read, diff, replace, check health, confirm and save."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvue import health
from aifactory_iac.drivers.nvue.client import APPLIED, Client, connect
from aifactory_iac.drivers.nvue.documents import write_backup
from aifactory_iac.drivers.nvue.releases import require_release
from aifactory_iac.drivers.nvue.trees import (
    KeyPath,
    Tree,
    clearing,
    commands,
    patched,
    without_secrets,
)
from aifactory_iac.drivers.nvue.trial import Timing, Trial, UnhealthyError
from aifactory_iac.drivers.waiting import patiently
from aifactory_iac.errors import DeviceError

ALWAYS_KEPT = (
    ("system", "aaa"),
    ("system", "api"),
    ("system", "security"),
    ("system", "ssh-server"),
)
"""Accounts, certificates and the ways in. A config may add to them, but takes nothing away."""

SAVE = "nv config save"


@dataclass(frozen=True)
class Options:
    check: bool = False
    keep: Sequence[KeyPath] = ()
    partners: Sequence[Endpoint] = ()
    backups: Path | None = None
    timing: Timing = field(default_factory=Timing)
    release: str = ""
    """What the switch must run: 5.16.1, or 5.16 for any patch level. Empty takes any."""


@dataclass(frozen=True)
class Outcome:
    commands: list[str]
    """What differed. Empty if nothing did."""
    was_new: bool
    backup: Path | None = None
    removed: Tree = field(default_factory=dict, repr=False)
    """What only the switch's old config held. Like `added`, it holds no secret."""
    added: Tree = field(default_factory=dict, repr=False)
    was_drained: bool = False


def converge(endpoint: Endpoint, wanted: Tree, options: Options) -> Outcome:
    """Raises `DeviceError`, and then the switch is on its old config or on the wanted one."""
    timing = options.timing
    if timing.settle + timing.health >= timing.rollback:
        cause = f"the rollback timer of {timing.rollback} s would end before the health check"
        remedy = f"Make it longer than {timing.settle + timing.health:g} s."
        raise DeviceError(endpoint.name, cause, remedy)
    with connect(endpoint) as client:
        if options.release:
            require_release(client, options.release)
        wait_for_others(client, timing)
        before = client.config()
        outcome = _Change(client, before, options).make(wanted)
        return replace(outcome, was_drained=health.is_drained(before))


def wait_for_others(client: Client, timing: Timing) -> None:
    """An unconfirmed revision looks applied until its timer ends, so nothing read before holds.

    It may be a killed run's or a colleague's, and nobody has checked its health.
    """

    def under_way() -> list[str]:
        return [number for number, state in client.revisions().items() if state.is_under_way]

    seconds = timing.apply + timing.rollback
    if under_way() and (left := patiently(under_way, lambda found: not found, seconds)):
        cause = f"revision {left[0]} is still being applied, or unconfirmed, after {seconds:g} s"
        raise DeviceError(client.name, cause, "Confirm or reject it on the switch, and run again.")


@dataclass(frozen=True)
class _Change:
    client: Client
    before: Tree
    options: Options

    def make(self, wanted: Tree) -> Outcome:
        unchanged = Outcome([], health.is_new(self.before))
        if patched(patched(self.before, self._clearing(self.before)), wanted) != self.before:
            revision = self._stage(self.before, wanted)
            found = self._difference(revision)
            if found.commands and not self.options.check:
                return replace(found, backup=self._commit(revision, wanted, found))
            self._discard(revision)
            if found.commands:
                return found
        return replace(unchanged, commands=[SAVE]) if self._save() else unchanged

    def _clearing(self, config: Tree) -> Tree:
        return clearing(config, (*ALWAYS_KEPT, *self.options.keep))

    def _stage(self, running: Tree, wanted: Tree) -> str:
        """Deleting the root would take the accounts too, and their hashes cannot be read back."""
        revision = self.client.new_revision()
        try:
            self.client.stage(revision, self._clearing(running))
            self.client.stage(revision, wanted)
        except DeviceError:
            self._discard(revision)
            raise
        return revision

    def _discard(self, revision: str) -> None:
        # A pending revision does no harm, and must not hide the error that left it.
        with suppress(DeviceError):
            self.client.discard(revision)

    def _difference(self, revision: str) -> Outcome:
        """The switch adds and respells settings, so only it can say what would really change."""
        removed = self.client.only_in(APPLIED, revision)
        added = self.client.only_in(revision, APPLIED)
        lines = commands(removed, added, self.client.config(revision)) if removed or added else []
        was_new = health.is_new(self.before)
        return Outcome(lines, was_new, None, without_secrets(removed), without_secrets(added))

    def _commit(self, revision: str, wanted: Tree, change: Outcome) -> Path | None:
        client, options = self.client, self.options
        try:
            up = health.established(client, health.configured(self.before))
            if not change.was_new and not health.only_undrains(change.removed, change.added):
                health.require_partners(client.name, options.partners, has_sessions=bool(up))
            backup = options.backups and write_backup(options.backups, client.name, self.before)
        except DeviceError:
            self._discard(revision)
            raise
        try:
            Trial(client, revision, options.timing).run(up & health.staying(self.before, wanted))
        except UnhealthyError as error:
            self._restore(error, backup)
            raise
        self._save()
        return backup

    def _restore(self, failure: DeviceError, backup: Path | None) -> None:
        """Put the old config back, where the switch has not done so itself."""
        client, old = self.client, without_secrets(self.before)
        with suppress(DeviceError):
            if without_secrets(running := client.config()) == old:
                return
            revision = self._stage(running, old)
            client.apply(revision)
            seconds = self.options.timing.apply
            state = patiently(
                lambda: client.revision(revision), lambda s: s.is_applied or s.has_failed, seconds
            )
            if state.is_applied:
                self._save()
                return
        source = f" from {backup}" if backup else ""
        cause = f"{failure.cause}, and the old config could not be put back"
        raise DeviceError(client.name, cause, f"Restore it{source} on the switch.")

    def _save(self) -> bool:
        """Whether the config that it boots with was not the applied one."""

        def unsaved() -> Tree:
            only_in = self.client.only_in
            return only_in(APPLIED, "startup") or only_in("startup", APPLIED)

        if not unsaved():
            return False
        if not self.options.check:
            self.client.save()
            if patiently(unsaved, lambda left: not left, self.options.timing.apply):
                cause = "it runs the new config, but did not save it"
                raise DeviceError(self.client.name, cause, "Run again before it reboots.")
        return True
