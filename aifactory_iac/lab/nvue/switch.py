"""One switch's revisions, and the life of an apply."""

import threading
import time
from dataclasses import dataclass, field
from itertools import count

from aifactory_iac.common.trees import Tree, at
from aifactory_iac.lab.forwarding import ConfigError, Forwarding
from aifactory_iac.lab.nvue import access, settings
from aifactory_iac.lab.nvue.images import ActionError, Fault, Images, Jobs
from aifactory_iac.lab.server import LOOPBACK


@dataclass
class Quirks:
    """How switches differ, and go wrong."""

    apply_seconds: float = 0.1
    boot_seconds: float = 0.5
    silence_after_apply: float = 0
    """Seconds without a connection, once a revision is loaded."""
    revision_ids: str = "{}"
    bond_delay_seconds: float = 0.3
    """Stands for `startup-delay`: 180 s on a real switch."""
    reattempt_seconds: float = 0
    """Stands for `lockout-reattempt`: 15 s on a real switch."""
    reboot_flag: str = "force"
    """`no-confirm` before 5.15."""
    takes_rejections: bool = True
    has_timer: bool = True
    load_failure: str = ""
    """What goes wrong halfway through the next apply."""
    worn_ports: Tree = field(default_factory=dict)
    """By port, operational data to show in place of the true."""


@dataclass
class Revision:
    config: Tree
    state: str = "pending"
    issue: str = ""
    answered: threading.Event = field(default_factory=threading.Event)
    confirmed: bool = False
    prompts: Tree = field(default_factory=dict)
    """The answers that the client has given beforehand."""

    def answer(self, *, confirmed: bool) -> None:
        self.confirmed = confirmed
        self.answered.set()


class Switch:
    def __init__(
        self, name: str, release: str, address: str, password: str, forwarding: Forwarding
    ) -> None:
        self.name, self.address, self.forwarding = name, address, forwarding
        self.client = LOOPBACK
        """The address that requests seem to come from."""
        self.images, self.jobs = Images(release), Jobs()
        self.quirks = Quirks()
        self.applied = self.startup = settings.first_boot(password)
        self.revisions: dict[str, Revision] = {}
        self.password_age_days = 0
        self.lockout = access.Lockout()
        self.ssh_keys: set[tuple[str, str]] = set()
        """Those that sshd would take, each with its user."""
        self.is_on = False
        self._bonds_held_until = 0.0
        self._numbers = count(1)
        self._applying = threading.Lock()
        self._silent_until = 0.0
        self.power_on()

    def power_on(self) -> None:
        with self._applying:
            if not self.is_on:
                self.images.boot()
                self.schema = settings.schema(self.images.release)
                self._load(self.startup)
                self._start_frr()
                self.is_on = True

    def power_off(self) -> None:
        self.is_on = False
        for revision in self.revisions.values():
            revision.answer(confirmed=False)
        with self._applying:
            self.revisions, self.jobs = {}, Jobs()
            self.forwarding.load(self.name, {})

    def reboot(self) -> None:
        if self.images.fault is Fault.REBOOT:
            raise ActionError("The reboot was not carried out")
        self.power_off()
        time.sleep(self.quirks.boot_seconds)
        self.power_on()

    @property
    def answers(self) -> bool:
        is_up = self.is_on and time.monotonic() >= self._silent_until
        return is_up and access.answers(self.applied, self.address, self.client)

    def admits(self, user: str, password: str) -> bool:
        return access.admits(self.applied, user, password)

    def log_in(self, user: str, password: str) -> bool:
        return self.lockout.passes(user, self.admits(user, password), self.quirks.reattempt_seconds)

    @property
    def passwords_have_expired(self) -> bool:
        return access.has_expired(self.applied, self.images.release, self.password_age_days)

    @property
    def startup_delay_left(self) -> float:
        return max(0, self._bonds_held_until - time.monotonic())

    def bonds(self) -> dict[str, bool]:
        is_held, interfaces = self.startup_delay_left > 0, at(self.applied, "interface")
        return {
            bond: is_up and not (is_held and at(interfaces, bond, "evpn", "multihoming", "segment"))
            for bond, is_up in self.forwarding.bonds(self.name).items()
        }

    def new_revision(self) -> str:
        number = self.quirks.revision_ids.format(next(self._numbers))
        self.revisions = {**self.revisions, number: Revision(self.applied)}
        return number

    def discard(self, number: str) -> None:
        self.revisions = {key: kept for key, kept in self.revisions.items() if key != number}

    def save(self) -> None:
        self.startup = self.applied

    def apply(self, revision: Revision, timer: float | None) -> None:
        """Returns at once."""
        revision.state, revision.answered = "apply", threading.Event()
        threading.Thread(target=self._apply, args=(revision, timer), daemon=True).start()

    def _apply(self, revision: Revision, timer: float | None) -> None:
        with self._applying:
            previous, revision.state = self.applied, "verifying"
            try:
                settings.verify(revision.config)
                self.forwarding.verify(self.name, revision.config)
            except ConfigError as error:
                revision.issue, revision.state = str(error), "invalid"
                return
            if not self._says_yes(revision, "ays"):
                revision.state = "ays_fail"
                return
            revision.state = "reloading"
            if revision.answered.wait(self.quirks.apply_seconds):
                return
            try:
                self._load(revision.config)
                settings.reload_frr(previous, revision.config)
                if failure := self.quirks.load_failure:
                    self.quirks.load_failure = ""
                    raise ConfigError(failure)
            except ConfigError as error:
                revision.issue = str(error)
                if not self._says_yes(revision, "ignore_fail"):
                    self._roll_back(revision, previous, "apply_fail")
                    return
            self._silent_until = time.monotonic() + self.quirks.silence_after_apply
            if timer and self.quirks.has_timer and not self._says_yes(revision, "confirm", timer):
                revision.issue = "It was not confirmed."
                self._roll_back(revision, previous, "confirm_fail")
            elif at(self.applied, "system", "config", "auto-save").get("state") == "disabled":
                revision.state = "applied"
            else:
                self.save()
                revision.state = "applied_and_saved"

    def _roll_back(self, revision: Revision, previous: Tree, state: str) -> None:
        try:
            self._load(previous)
        except ConfigError as error:
            revision.issue += f" The rollback failed too: {error}"
        revision.state = state

    def _says_yes(self, revision: Revision, prompt: str, seconds: float | None = None) -> bool:
        """The revision waits in the state of a prompt, unless `auto-prompt` has answered that."""
        if prompt in revision.prompts:
            return bool(revision.prompts[prompt] == f"{prompt}_yes")
        revision.confirmed, revision.state = False, prompt
        revision.answered.wait(seconds)
        revision.state = "reloading"
        if self.is_on:
            revision.answered.clear()
        return revision.confirmed

    def _load(self, config: Tree) -> None:
        self.forwarding.load(self.name, config)
        if settings.restarts_frr(self.applied, config):
            self._start_frr()
        # NVIDIA's issue 4608614: a new key needs a second apply.
        is_late = settings.series(self.images.release) < (5, 17)
        self.ssh_keys = access.ssh_keys(config) & access.ssh_keys(
            self.applied if is_late else config
        )
        self.applied = config

    def _start_frr(self) -> None:
        self._bonds_held_until = time.monotonic() + self.quirks.bond_delay_seconds
