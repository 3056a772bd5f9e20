"""What a preview or an update says of itself: its progress, its summary and the next step."""

import json
import re
import shlex
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pydantic.alias_generators import to_snake

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.wording import counted
from aifactory_iac.drivers.host_ranges import host_ranges
from aifactory_iac.drivers.rollout.limit import HeldBackError
from aifactory_iac.drivers.run_log import RunLog
from aifactory_iac.drivers.run_summary import FAULTS, SITE, Kind, Remark, Summary
from aifactory_iac.pulumi.provider.config import Config, Properties

SUMMARIZE = "aifactory:index:summarize"
AWAITS_POWER_CYCLE = "pending until a power cycle"

_NAMES_WIDTH = 60
_MOST_TARGETS_SPELT = 4
_ALLOWING = re.compile(r"`aifactory:(\w+Allow)`")


class Ending(Properties):
    """What only the program knows of a run."""

    stack: str
    is_preview: bool = False
    leaving: tuple[str, ...] = ()
    """The devices that the stack releases. The engine does that once the program has ended."""


class RunReport:
    """Any thread may tell it something."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._summary = Summary(check=False)
        self._details: list[str] = []
        self._working: dict[object, tuple[str, float]] = {}
        self._done = 0
        self._targets: dict[str, None] | None = {}
        self._has_stopped = self._is_failure_untold = False
        self._lock = threading.RLock()

    def asked_about(self, resource: str, *, is_checks: bool) -> None:
        """No plugin is told of `--target`, but without it the site's checks always come first."""
        with self._lock:
            if is_checks:
                self._targets = None
            elif self._targets is not None:
                self._targets[resource] = None

    def saw(self, device: str) -> None:
        with self._lock:
            self._summary.saw(device)

    def changed(self, device: str, lines: Iterable[str]) -> None:
        with self._lock:
            if lines := list(lines):
                self._summary.changed(device, lines)
                self._details += [f"{device}:", *(f"  {line}" for line in lines)]

    def remark(self, device: str, kind: Kind, texts: Iterable[str]) -> None:
        for text in texts:
            self._add(Remark(device, kind, text))

    def warned(self, device: str, warnings: Iterable[str]) -> None:
        for text in warnings:
            is_waiting = text.startswith(AWAITS_POWER_CYCLE)
            self._add(Remark(device, Kind.WAITING if is_waiting else Kind.NOTE, text))

    def failed(self, device: str, error: DeviceError) -> None:
        if isinstance(error, HeldBackError):
            return self._add(Remark(device, Kind.WAITING, f"{error.cause}."))
        remark = Remark.of(error)
        text = remark.text if error.device == device else str(error)
        return self._add(remark._replace(device=device, text=text))

    def _add(self, remark: Remark) -> None:
        with self._lock:
            self._summary.remark(remark)
            self._details.append(f"{remark.device or 'the site'}: {remark.kind}: {remark.text}")

    @contextmanager
    def working_on(self, device: str) -> Iterator[None]:
        """An error that leaves this stops the engine."""
        with self._lock:
            self._working[key := object()] = device, time.monotonic()
        try:
            yield
        except DeviceError as error:
            self.failed(device, error)
            self._has_stopped = True
            self._is_failure_untold |= not isinstance(error, HeldBackError)
            raise
        finally:
            with self._lock:
                del self._working[key]
                self._done += 1

    def progress(self) -> str:
        """Empty while no device is being worked on."""
        with self._lock:
            if not self._working:
                return ""
            devices, starts = zip(*self._working.values(), strict=True)
            names, seconds = host_ranges(devices, _NAMES_WIDTH), time.monotonic() - min(starts)
            return f"{counted(self._done, 'device')} done; working on {names} ({seconds:.0f} s)"

    def after_failure(self, stack: str) -> str:
        """The engine ends the program at a failure, so the last device to finish sums up."""
        with self._lock:
            if self._working or not self._is_failure_untold:
                return ""
            return self.summary(Ending(stack=stack))

    def summary(self, ending: Ending) -> str:
        """Also writes the details."""
        with self._lock:
            summary, self._is_failure_untold = self._summary, False
            summary.check = ending.is_preview
            self._note_the_site(ending)
            log = RunLog("pulumi-preview" if ending.is_preview else "pulumi-up")
            log.write([*summary.in_full(), "", "By device:", *self._details])
            return "\n".join([*summary.lines(), "", log.close(), *self._next_step(ending)])

    def _note_the_site(self, ending: Ending) -> None:
        will_release = not self._summary.remarks(*FAULTS)
        for device in ending.leaving:
            if self._targets:
                self.remark(device, Kind.WAITING, ["It leaves the stack only if it is a target."])
            elif will_release:
                self.changed(device, ["released from the stack, as the last step"])
            else:
                self.remark(device, Kind.WAITING, ["It stays in the stack until all else is done."])
        if ending.leaving and will_release and self._config.wipe_switches:
            text = "`wipeSwitches` is set, so each released switch that carries no OOB is wiped."
            self.remark(SITE, Kind.DISRUPTIVE, [text])
        if self._has_stopped:
            self.remark(SITE, Kind.WAITING, ["The update stopped, and reached no later device."])
        if self._targets:
            self.remark(SITE, Kind.NOTE, ["The devices outside `--target` were not compared."])
        if self._config.lab:
            self.remark(SITE, Kind.NOTE, ["The lab has no servers, so their roles do not run."])

    def _targeting(self) -> str:
        """So that the next step reaches no device that this run left out."""
        targets = list(self._targets or ())
        if targets[_MOST_TARGETS_SPELT:]:
            return " --target THE-SAME-TARGETS"
        return "".join(f" --target {shlex.quote(f'**::{name}')}" for name in targets)

    def _next_step(self, ending: Ending) -> list[str]:
        summary, stack = self._summary, f"--stack {shlex.quote(ending.stack)}"
        up, waiting = f"pulumi up {stack}{self._targeting()}", summary.remarks(Kind.WAITING)

        def up_with(key: str, value: object) -> str:
            setting = f"aifactory:{key} {shlex.quote(json.dumps(value))}"
            return f"pulumi config set {stack} {setting} && {up}"

        if faults := summary.remarks(*FAULTS):
            why, command = "correct what is listed above, and run again", up
            # One device's words at a time, or both switches of a pair could lose their links.
            first = faults[0]
            if all(fault.words for fault in faults) and (key := _ALLOWING.search(first.text)):
                words = dict.fromkeys((*getattr(self._config, to_snake(key[1])), *first.words))
                why = f"if you mean the change of {first.device}, allow it"
                command = up_with(key[1], list(words))
        elif ending.is_preview and summary.changed_devices:
            when = ", when the site can take what is disruptive"
            why, command = "apply it" + when * bool(summary.remarks(Kind.DISRUPTIVE)), up
        elif any(remark.text.startswith(AWAITS_POWER_CYCLE) for remark in waiting):
            why = "drain the servers that wait, and allow their power cycles"
            command = up_with("allowReboot", True)
        elif self._targets and not self._config.allow_reboot:
            why, command = "see what the other devices need", f"pulumi preview {stack}"
        elif ending.is_preview:
            why, command = (
                "look for drift, since a preview asks no device",
                f"pulumi refresh {stack}",
            )
        elif self._config.allow_reboot:
            why = "keep later updates from power-cycling servers"
            command = f"pulumi config rm {stack} aifactory:allowReboot"
        else:
            return ["Nothing is left to do."]
        return [f"Next, {why}:", f"  {command}"]
