"""What a playbook prints while it runs: its plays, what it changes, and what it waits for."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from aifactory_iac.drivers.host_ranges import host_ranges

_FIRST_REPORT_SECONDS, _LONGEST_SILENCE_SECONDS = 5, 60
_NAMES_WIDTH = 60
_TAKE_A_BATCH = ("nvue_config", "nvue_upgrade", "bmc_config", "bmc_firmware", "dpu_config")


@dataclass
class _Task:
    name: str
    start: float
    report_after: float = _FIRST_REPORT_SECONDS
    running: set[str] = field(default_factory=set)
    ended: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    finished: Callable[[], set[str]] = set


class RunProgress:
    """A quick task that changes nothing prints nothing, and no task prints a line a host."""

    def __init__(
        self,
        say: Callable[[str], None],
        *,
        check: bool,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._say, self._check, self._clock = say, check, clock
        self._play, self._batch, self._batches = "", 0, 0
        self._task: _Task | None = None
        self._lock, self._stopped = threading.RLock(), threading.Event()
        # Ansible has no event for time that passes.
        threading.Thread(target=self._watch, daemon=True).start()

    def play(self, name: str) -> None:
        with self._lock:
            self._end_task()
            self._play, self._batches = name, 0

    def task(self, name: str, action: str) -> None:
        with self._lock:
            self._end_task()
            if self._play:
                self._say(self._play)
                self._play = ""
            if self._batch < self._batches and action.endswith(_TAKE_A_BATCH):
                self._batch += 1
                name = f"[{self._batch}/{self._batches}] {name}"
            self._task = _Task(name, self._clock())

    def follow(self, hosts: Iterable[str], finished: Callable[[], set[str]]) -> None:
        """For a task that works on all these hosts at once, and so has no event for each."""
        with self._lock:
            if self._task:
                self._task.running, self._task.finished = set(hosts), finished

    def planned(self, batches: object) -> None:
        if isinstance(batches, list):
            self._batch, self._batches = 0, len(batches)

    def started(self, host: str) -> None:
        with self._lock:
            if self._task:
                self._task.running.add(host)

    def ended(self, host: str, state: str) -> None:
        with self._lock:
            if self._task:
                self._task.running.discard(host)
                self._task.ended[state].append(host)

    def stop(self) -> None:
        self._stopped.set()
        with self._lock:
            self._end_task()

    def report_if_due(self) -> None:
        with self._lock:
            if not (task := self._task) or self._clock() - task.start < task.report_after:
                return
            seconds = self._clock() - task.start
            task.report_after = seconds + min(seconds, _LONGEST_SILENCE_SECONDS)
            finished = task.finished()
            done = sum(len(own) for state, own in task.ended.items() if state != "skipped")
            done += len(finished)
            parts = [_duration(seconds), *([f"{done:,} done"] if done else [])]
            if running := task.running - finished:
                parts.append(f"waiting for {host_ranges(running, _NAMES_WIDTH)}")
            self._say(f"  {task.name}: {', '.join(parts)}")

    def _watch(self) -> None:
        while not self._stopped.wait(1):
            self.report_if_due()

    def _end_task(self) -> None:
        task, self._task = self._task, None
        states = ("failed", "unreachable") if self._check else ("changed", "failed", "unreachable")
        if task and (told := [state for state in states if state in task.ended]):
            names = (host_ranges(filter(None, task.ended[state]), _NAMES_WIDTH) for state in told)
            parts = (f"{state} {own}".rstrip() for state, own in zip(told, names, strict=True))
            self._say(f"  {task.name}: {'; '.join(parts)}")


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
