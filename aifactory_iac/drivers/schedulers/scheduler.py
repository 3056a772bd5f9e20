"""What draining needs of a scheduler."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from aifactory_iac.common.errors import shortened
from aifactory_iac.drivers.polling import UnreachableError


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
