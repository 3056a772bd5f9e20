"""Bring one switch to its config: read, diff, replace, check health, confirm and save."""

from collections.abc import Callable, Collection, Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.secrets import Note
from aifactory_iac.common.trees import Tree, merged
from aifactory_iac.drivers import switchd
from aifactory_iac.drivers.consent import RefusalError, as_one
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvue import (
    cable_moves,
    health,
    known_issues,
    manual_changes,
    multihoming,
    outages,
    overlay_stages,
    parking,
    port_resets,
)
from aifactory_iac.drivers.nvue.claims import claimed
from aifactory_iac.drivers.nvue.client import APPLIED, Client, connect
from aifactory_iac.drivers.nvue.commands import MASK, KeyPath, commands, without_secrets
from aifactory_iac.drivers.nvue.commit_confirm import CommitConfirm, Timing, UnhealthyError
from aifactory_iac.drivers.nvue.config_files import write_backup
from aifactory_iac.drivers.nvue.identity import require_same_switch
from aifactory_iac.drivers.nvue.images import require_release
from aifactory_iac.drivers.nvue.manual_changes import always_kept, clearing_patch
from aifactory_iac.drivers.nvue.multihoming import is_drained, only_undrains
from aifactory_iac.drivers.nvue.outages import Downstream
from aifactory_iac.drivers.nvue.owners import ports_by_device
from aifactory_iac.drivers.nvue.parking import Parking
from aifactory_iac.drivers.nvue.partners import PartnerCheck
from aifactory_iac.drivers.nvue.passwords import SETTING_IT, NewPassword, identified
from aifactory_iac.drivers.nvue.secrets import Secrets
from aifactory_iac.drivers.nvue.witnesses import parked_elsewhere
from aifactory_iac.drivers.polling import poll_until
from aifactory_iac.drivers.switch_impact import Impact, impacts

SAVE = "nv config save"
RECORD = "# note on the switch which settings were applied"


@dataclass(frozen=True)
class Options:
    check: bool = False
    keep: Sequence[KeyPath] = ()
    partners: Sequence[Endpoint] = ()
    backups: Path | None = None
    timing: Timing = field(default_factory=Timing)
    release: str = ""
    """What the switch must run: 5.16.1, or 5.16 for any patch level. Empty takes any."""
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    """By name, the values of the config's references. The environment may give more."""
    allow: Collection[str] = ()
    """The words by which the operator consents to what would be refused."""
    planned: Container[str] | None = None
    """The ids and names of the site's devices. Without them, any neighbour counts as staying."""
    build: str = ""
    """The fingerprint of the output that the config is from."""
    behind: Downstream = field(default_factory=Downstream)
    is_vetted: bool = False
    """Whether the moves, and the loss of what was made by hand, have been judged already."""
    witnesses: Sequence[Endpoint] = ()
    """Other switches of its nodes, which it asks about a node that is new to it."""
    parked: Parking = field(default_factory=dict)
    """What they have told a check, so that none is asked while its own password changes."""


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
    refusals: Sequence[RefusalError] = ()
    """From a check: why the change itself would be refused."""
    parked: Parking = field(default_factory=dict)
    """The nodes that it holds down, since they are between two owners."""
    disruptions: Sequence[Impact] = ()
    """What the change does to a switch that is in service."""


class _OvertakenError(Exception):
    """Another run changed the switch while this one waited for it."""


def converge(endpoint: Endpoint, wanted: Tree, options: Options) -> Outcome:
    """Raises `DeviceError`, and then the switch is on its old config or on the wanted one."""
    timing = options.timing
    if timing.settle + timing.health >= timing.rollback:
        cause = f"the rollback timer of {timing.rollback} s would end before the health check"
        remedy = f"Make it longer than {timing.settle + timing.health:g} s."
        raise DeviceError(endpoint.name, cause, remedy)
    secrets = Secrets.of(endpoint.name, wanted, options.secrets)
    with connect(identified(endpoint, wanted, options.allow), secrets.hidden) as client:
        if options.release:
            require_release(client, options.release)
        while True:
            wait_for_others(client, timing)
            client.login.settle()
            before = client.config()
            require_same_switch(client.name, before, wanted, options.allow)
            references = merged(wanted, Note.of(before).secrets)
            password = NewPassword.due(client.login, before, wanted)
            parked = _to_park(client.name, before, wanted, options)
            change = _Change(client, before, options, references, password)
            with suppress(_OvertakenError), secrets.kept_from_errors():
                outcome = change.make(secrets.put_into(as_held(wanted, before, parked)))
                return replace(outcome, was_drained=is_drained(before), parked=parked)


def amend(endpoint: Endpoint, amended: Callable[[Tree], Tree], options: Options) -> Outcome:
    """Change the running config into what `amended` makes of it, with no regard to the plan."""
    with connect(endpoint) as client:
        while True:
            wait_for_others(client, options.timing)
            client.login.settle()
            before = client.config()
            own = replace(options, keep=[(section,) for section in before], is_vetted=True)
            change = _Change(client, before, own, Note.of(before).secrets, None)
            with suppress(_OvertakenError):
                return change.make(parking.patch_between(before, amended(before)))


def as_held(wanted: Tree, before: Tree, parked: Parking) -> Tree:
    """A backup's own note is out of date, and a patch that names no node leaves them all alone."""
    if parked and not ports_by_device(wanted):
        return wanted
    return parking.held(parking.released(wanted), before, parked)


def _to_park(name: str, before: Tree, wanted: Tree, options: Options) -> Parking:
    parked = {**options.parked, **parking.parked_in(before)}
    is_new = health.is_new(before)
    if options.witnesses:
        is_replacement = bool(is_new and options.backups and (options.backups / name).is_dir())
        asking = name, before, wanted, options.witnesses, options.allow
        parked = {**parked_elsewhere(*asking, is_replacement=is_replacement), **parked}
    return parking.parked_in(wanted) | parked if is_new else parked


def refusals(
    client: Client, before: Tree, removed: Tree, after: Tree, references: Tree, options: Options
) -> list[RefusalError]:
    """What needs the operator's word. A new switch has only a factory's settings."""
    if health.is_new(before) or options.is_vetted:
        return []
    planned, allow = options.planned, options.allow
    removals, new_addresses, skip_stages = (
        outages.word_for_build(what, options.build)
        for what in (outages.REMOVALS, outages.NEW_ADDRESSES, overlay_stages.SKIP_STAGES)
    )
    found = (
        parking.refusal(client, before, after),
        cable_moves.refusal(client, before, after, planned, allow),
        outages.removals(client, before, after, planned, removals, allow),
        outages.new_addresses(client.name, before, after, new_addresses, allow),
        overlay_stages.refusal(client.name, before, after, skip_stages, allow),
        port_resets.refusal(client.name, before, after, options.build, allow),
        outages.new_next_hop(client.name, before, after, allow),
        manual_changes.refusal(client.name, before, removed, after, references, allow),
    )
    return [refusal for refusal in found if refusal]


def wait_for_others(client: Client, timing: Timing) -> None:
    """An unconfirmed revision looks applied until its timer ends, so nothing read before holds.

    It may be a killed run's or a colleague's, and nobody has checked its health.
    """

    def under_way() -> list[str]:
        return [number for number, state in client.revisions().items() if state.is_under_way]

    seconds = timing.apply + timing.rollback
    if under_way() and (left := poll_until(under_way, lambda found: not found, seconds)):
        cause = f"revision {left[0]} is still being applied, or unconfirmed, after {seconds:g} s"
        raise DeviceError(client.name, cause, "Confirm or reject it on the switch, and run again.")


@dataclass(frozen=True)
class _Change:
    client: Client
    before: Tree
    options: Options
    references: Tree
    """Shows where the secrets are, of the old config and of the new."""
    password: NewPassword | None
    _tried: set[str] = field(default_factory=set)

    def make(self, wanted: Tree) -> Outcome:
        before, unchanged = self.before, Outcome([], health.is_new(self.before))
        wanted = self.password.put_into(wanted) if self.password else wanted
        after = self._foreseen(wanted)
        if merged(after, self._record(after, wanted)) != before:
            known_issues.refuse_a_new_as_under_a_vni(self.client.name, before, after)
            revision = self._stage(before, wanted)
            try:
                found = self._difference(revision, wanted)
                if found.commands and not self.options.check:
                    if found.refusals:
                        raise as_one(found.refusals)
                    return replace(found, backup=self._take_turn(revision, after, found))
            finally:
                self._discard_if_pending(revision)
            if found.commands:
                return found
        return replace(unchanged, commands=[SAVE]) if self._save() else unchanged

    def _foreseen(self, wanted: Tree) -> Tree:
        """What staging would give. On most runs most sections are as wanted, and are not copied."""
        after = self.before
        same = {key for key, section in wanted.items() if section == after.get(key)}
        for patch in (clearing_patch(after, wanted, self.options.keep), wanted):
            after = merged(after, {key: own for key, own in patch.items() if key not in same})
        return after

    def _record(self, staged: Tree, wanted: Tree) -> Tree:
        kept = (*always_kept(self.before, wanted), *self.options.keep)
        return manual_changes.record(self.before, staged, wanted, kept, self.references)

    def _stage(self, running: Tree, wanted: Tree) -> str:
        """Deleting the root would take the accounts too, and their hashes cannot be read back."""
        revision = self.client.new_revision()
        try:
            self.client.stage(revision, clearing_patch(running, wanted, self.options.keep))
            self.client.stage(revision, wanted)
        except DeviceError:
            self.client.discard_quietly(revision)
            raise
        return revision

    def _discard_if_pending(self, revision: str) -> None:
        if revision not in self._tried:
            self.client.discard_quietly(revision)

    def _difference(self, revision: str, wanted: Tree) -> Outcome:
        """The switch adds and respells settings, so only it can say what would really change."""
        client, before, references = self.client, self.before, self.references
        staged = client.config(revision)
        if record := self._record(staged, wanted):
            client.stage(revision, record)
        halves = client.only_in(APPLIED, revision), client.only_in(revision, APPLIED)
        removed, added = map(manual_changes.without_record, halves)
        lines = commands(removed, added, staged, references) or ([RECORD] if any(halves) else [])
        reasons = refusals(client, before, removed, staged, references, self.options)
        removed, added = (without_secrets(half, references) for half in (removed, added))
        is_new = health.is_new(before)
        harm = impacts(before, staged) if lines and not is_new else ()
        return Outcome(lines, is_new, None, removed, added, refusals=reasons, disruptions=harm)

    def _take_turn(self, revision: str, after: Tree, change: Outcome) -> Path | None:
        client, timing = self.client, self.options.timing
        # A new switch carries nothing, so it waits for no partner.
        partners = () if change.was_new else self.options.partners
        lease = timing.apply + 2 * multihoming.startup_delay(self.before) + timing.health
        with claimed(client, revision, partners, lease, lease + timing.apply + timing.rollback):
            if client.config() != self.before:
                raise _OvertakenError
            return self._commit(revision, after, change)

    def _commit(self, revision: str, after: Tree, change: Outcome) -> Path | None:
        client, options, before = self.client, self.options, self.before
        up, behind = health.settled(client, before), Downstream()
        is_harmless = change.commands in ([RECORD], [SETTING_IT])
        is_harmless = is_harmless or only_undrains(change.removed, change.added)
        if not change.was_new and not is_harmless:
            drops_bonds = is_drained(after) or multihoming.restarts_frr(before, after)
            drops_bonds = drops_bonds or bool(switchd.restarted_by(before, after))
            check = PartnerCheck(client.name, before, up, drops_bonds, options.timing.health)
            check.require(options.partners)
            behind = options.behind.reached()
        folder = options.backups
        backup = folder and write_backup(folder, client.name, before, self.references)
        self._tried.add(revision)
        if self.password:
            self.password.expect()
        try:
            commit = CommitConfirm(client, revision, after, options.timing)
            had_a_timer = commit.run(up & health.staying(before, after), behind)
        except UnhealthyError as error:
            self._restore(error, backup)
            # The switch's own rollback has the old secrets. We have only the new.
            changed_secrets = any(MASK in line for line in change.commands)
            if changed_secrets and client.revision(revision).is_applied:
                cause = f"{error.cause}, and its old secrets could not be put back"
                raise DeviceError(client.name, cause, "Run again with their old values.") from None
            raise
        if known_issues.needs_a_second_apply(client, change.added) and not self._apply(revision):
            cause = "it runs the new config, but the second apply that SSH keys need has failed"
            raise DeviceError(client.name, cause, "Run `nv config apply` on it, and run again.")
        self._save()
        if self.password:
            self.password.require_in_use(after)
        known_issues.require_no_frr_restart(client, before, after)
        if not had_a_timer:
            cause = "it runs the new config, but applied it without a rollback timer"
            remedy = (
                "A lock-out would have been for good, so the rollout stops here. Unless someone"
                " else confirmed it, try `nv config apply --confirm` on it before you run again."
            )
            raise DeviceError(client.name, cause, remedy)
        return backup

    def _apply(self, revision: str) -> bool:
        """With no timer. Whether the switch took it."""
        client, seconds = self.client, self.options.timing.apply
        client.apply(revision)
        return poll_until(
            lambda: client.revision(revision), lambda s: s.is_applied or s.has_failed, seconds
        ).is_applied

    def _restore(self, failure: DeviceError, backup: Path | None) -> None:
        """Put the old config back, where the switch has not done so itself."""
        client, old = self.client, without_secrets(self.before)
        with suppress(DeviceError):
            if without_secrets(running := client.config()) == old:
                return
            noted = Note.of(old).secrets
            secrets = Secrets.of(client.name, noted, self.options.secrets).put_into(noted)
            if self._apply(self._stage(running, merged(secrets, old))):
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
            if poll_until(unsaved, lambda left: not left, self.options.timing.apply):
                cause = "it runs the new config, but did not save it"
                raise DeviceError(self.client.name, cause, "Run again before it reboots.")
        return True
