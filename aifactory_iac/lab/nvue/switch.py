"""One switch's revisions, and the life of an apply."""

import threading
import time
from dataclasses import dataclass, field
from itertools import count

from aifactory_iac.intent.tree import Tree, at
from aifactory_iac.lab.certificates import LOOPBACK
from aifactory_iac.lab.forwarding import ConfigError, Forwarding
from aifactory_iac.lab.nvue import access, settings
from aifactory_iac.lab.nvue.images import Images, Jobs


@dataclass
class Quirks:
    """How switches differ, and go wrong."""

    apply_seconds: float = 0.1
    boot_seconds: float = 0.5
    silence_after_apply: float = 0
    """Seconds without a connection, once a revision is loaded."""
    revision_ids: str = "{}"
    waiting_state: str = "ays"
    takes_rejections: bool = True
    has_timer: bool = True
    apply_confirms: bool = True
    """Otherwise only the state `confirm_yes` does."""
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
    gives_up: bool = False
    """Whether the client has said beforehand that a failure is not to be ignored."""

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
        self.is_on = False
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
                self.is_on = True

    def power_off(self) -> None:
        self.is_on = False
        for revision in self.revisions.values():
            revision.answer(confirmed=False)
        with self._applying:
            self.revisions, self.jobs = {}, Jobs()
            self.forwarding.load(self.name, {})

    def reboot(self) -> None:
        self.power_off()
        time.sleep(self.quirks.boot_seconds)
        self.power_on()

    @property
    def answers(self) -> bool:
        is_up = self.is_on and time.monotonic() >= self._silent_until
        return is_up and access.answers(self.applied, self.address, self.client)

    def admits(self, user: str, password: str) -> bool:
        return access.admits(self.applied, user, password)

    def new_revision(self) -> str:
        number = self.quirks.revision_ids.format(next(self._numbers))
        self.revisions = {**self.revisions, number: Revision(self.applied)}
        return number

    def discard(self, number: str) -> None:
        self.revisions = {key: kept for key, kept in self.revisions.items() if key != number}

    def save(self) -> None:
        self.startup = self.applied

    def apply(self, revision: Revision, timer: float | None) -> None:
        """Returns at once. For a revision that waits, this is its confirmation."""
        if revision.state == self.quirks.waiting_state:
            revision.answer(confirmed=True)
        else:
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
            revision.state = "reloading"
            if revision.answered.wait(self.quirks.apply_seconds):
                return
            try:
                self._load(revision.config)
                if failure := self.quirks.load_failure:
                    self.quirks.load_failure = ""
                    raise ConfigError(failure)
            except ConfigError as error:
                revision.issue = str(error)
                if not revision.gives_up:
                    revision.state = "ignore_fail"
                    revision.answered.wait()
                self._load(previous)
                revision.state = "apply_fail"
                return
            self._silent_until = time.monotonic() + self.quirks.silence_after_apply
            if timer and self.quirks.has_timer and not self._is_confirmed(revision, timer):
                self._load(previous)
                revision.issue, revision.state = "It was not confirmed.", "confirm_fail"
            elif at(self.applied, "system", "config", "auto-save").get("state") == "disabled":
                revision.state = "applied"
            else:
                self.save()
                revision.state = "applied_and_saved"

    def _is_confirmed(self, revision: Revision, timer: float) -> bool:
        revision.state = self.quirks.waiting_state
        revision.answered.wait(timer)
        revision.state = "reloading"
        return revision.confirmed

    def _load(self, config: Tree) -> None:
        self.forwarding.load(self.name, config)
        self.applied = config
