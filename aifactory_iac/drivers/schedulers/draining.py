"""Drain and resume. Only the scheduler remembers whose drain it is, so a rerun knows too."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from aifactory_iac.common.errors import DeviceError, shortened
from aifactory_iac.drivers.polling import UnreachableError, poll_until


class Ended(NamedTuple):
    code: int
    out: str
    err: str


class Node(NamedTuple):
    name: str
    holder: str
    """Who or what keeps it out of service, if any."""
    is_closed: bool
    """Whether it takes no new work, even after a reboot."""
    answers: bool


@dataclass(frozen=True)
class Scheduler(ABC):
    run: Callable[[Sequence[str]], Ended]
    """Runs a command on a host that may manage the cluster."""
    holder: str
    """Our name, which the scheduler keeps with each node that we close."""

    @abstractmethod
    def nodes(self, names: Sequence[str]) -> list[Node]:
        """With no names, at least all that are closed."""

    @abstractmethod
    def close(self, nodes: Sequence[Node]) -> None:
        """A node that has a holder keeps it."""

    @abstractmethod
    def busy(self, names: Sequence[str]) -> list[str]:
        """Some of those that run a job, unless none does."""

    @abstractmethod
    def clear(self, names: Sequence[str], seconds: float) -> None:
        """Move away what would never end by itself."""

    @abstractmethod
    def open(self, names: Sequence[str]) -> None: ...

    def _ask(self, *command: str) -> str:
        code, out, err = self.run(command)
        if code:
            cause = f"{command[0]} failed: {shortened(' '.join((err or out).split()), 400)}"
            raise UnreachableError(type(self).__name__, cause, "Fix that, and run again.")
        return out


class DrainResult(NamedTuple):
    changed: list[str]
    others: dict[str, str]
    """The nodes that someone else keeps out of service, with who or why."""


def held(scheduler: Scheduler) -> list[str]:
    """The nodes that an earlier run has left drained."""
    return [node.name for node in scheduler.nodes(()) if node.holder == scheduler.holder]


def drain(
    scheduler: Scheduler, names: Sequence[str], seconds: float, *, check: bool
) -> DrainResult:
    """Returns once nothing runs on them. No job is ended."""
    nodes = scheduler.nodes(names)
    names, unclosed = [node.name for node in nodes], [node for node in nodes if not node.is_closed]
    if nodes and not check:
        if unclosed:
            scheduler.close(unclosed)
        if busy := poll_until(lambda: scheduler.busy(names), lambda busy: not busy, seconds):
            cause = f"a job still runs after {seconds:g} s"
            raise DeviceError(", ".join(busy), cause, "The nodes stay drained. Run again later.")
        scheduler.clear(names, max(seconds, 1))
    return DrainResult([node.name for node in unclosed], _others(scheduler, nodes))


def resume(
    scheduler: Scheduler, names: Sequence[str], seconds: float, *, check: bool
) -> DrainResult:
    """Ours only, and each only if it has come back."""

    def silent(nodes: list[Node]) -> list[str]:
        return [n.name for n in nodes if n.holder == scheduler.holder and not n.answers]

    nodes = poll_until(
        lambda: scheduler.nodes(names), lambda nodes: not silent(nodes), 0 if check else seconds
    )
    ready = [node.name for node in nodes if node.holder == scheduler.holder and node.answers]
    if not check:
        if ready:
            scheduler.open(ready)
        if missing := silent(nodes):
            cause = f"not back in {type(scheduler).__name__} after {seconds:g} s, so still drained"
            raise DeviceError(", ".join(missing), cause, "See the console, and run again.")
    return DrainResult(ready, _others(scheduler, nodes))


def _others(scheduler: Scheduler, nodes: list[Node]) -> dict[str, str]:
    return {node.name: node.holder for node in nodes if node.holder not in ("", scheduler.holder)}
