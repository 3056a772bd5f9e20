"""A switch's two system partitions, and the `nv action` jobs that change them."""

import re
import threading
from collections.abc import Callable
from enum import StrEnum

from aifactory_iac.common.trees import Tree
from aifactory_iac.lab.nvue.settings import series
from aifactory_iac.site.fields import CUMULUS_RELEASES

# For each release, the oldest that its notes let install it.
_INSTALLS_FROM = {(5, 15): (5, 12), (5, 16): (5, 14), (5, 17): (5, 15), (5, 18): (5, 16)}


class ActionError(Exception):
    """The job ends in `action_error`."""


class Fault(StrEnum):
    """The step at which every image fails."""

    FETCH = "fetch"
    INSTALL = "install"
    REBOOT = "reboot"
    BOOT = "boot"


class Images:
    """Nothing is fetched: an image holds the release that its name says."""

    def __init__(self, release: str) -> None:
        self.partitions = {"1": release}
        self.current = self.next = "1"
        self.has_second_partition = True
        """Not on a disk under 30 GB."""
        self.files: Tree = {}
        self.fault: Fault | None = None

    @property
    def release(self) -> str:
        return self.partitions[self.current]

    def shown(self) -> Tree:
        partitions = {
            f"partition{number}": {"description": f"Cumulus Linux {release}", "release": release}
            for number, release in self.partitions.items()
        }
        return {"current": self.current, "next": self.next, **partitions}

    def fetch(self, url: str) -> None:
        if self.fault is Fault.FETCH:
            raise ActionError(f"Failed to download {url}")
        name = url.rpartition("/")[2]
        self.files = {**self.files, name: {"path": f"/var/images/{name}"}}

    def delete(self, name: str) -> None:
        self.files = {other: file for other, file in self.files.items() if other != name}

    def install(self, name: str) -> None:
        found = re.search(r"(\d+\.\d+)\.\d+", name)
        if self.fault is Fault.INSTALL or not found or found[1] not in CUMULUS_RELEASES:
            raise ActionError("The file is not a valid image")
        if not self.has_second_partition:
            raise ActionError("There is no second system partition")
        if series(self.release) < _INSTALLS_FROM.get(series(found[0]), (0, 0)):
            raise ActionError(f"An upgrade from {self.release} to {found[0]} is not supported")
        self.partitions = {**self.partitions, self._other: found[0]}

    def boot_next(self, partition: str) -> None:
        if partition != "other" or self._other not in self.partitions:
            raise ActionError(f"There is no image in partition {partition}")
        self.next = self._other

    def boot(self) -> None:
        self.current = self.next = self.current if self.fault is Fault.BOOT else self.next

    @property
    def _other(self) -> str:
        return "2" if self.current == "1" else "1"


class Jobs:
    def __init__(self) -> None:
        self.states: dict[str, Tree] = {}
        self._starting = threading.Lock()

    def start(self, work: Callable[[], None]) -> int:
        """Returns at once, with the job's number."""
        job: Tree = {"state": "running", "status": "", "issue": []}

        def run() -> None:
            try:
                work()
            except ActionError as error:
                issue = {"code": "action_error", "message": str(error), "severity": "error"}
                job.update(issue=[issue], state="action_error")
            else:
                job.update(state="action_success")

        with self._starting:
            number = len(self.states) + 1
            self.states = {**self.states, str(number): job}
        threading.Thread(target=run, daemon=True).start()
        return number
