"""The folder `lab` beside a site file, which holds all that a lab leaves on the disk."""

import fcntl
import json
import os
import secrets
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from aifactory_iac.common.errors import InputError

_MARK = "# aifactory's lab. `aifactory lab down` removes this folder.\n*\n"


class LabPort(NamedTuple):
    """How to reach the lab's process."""

    port: int
    certificate: str


@dataclass(frozen=True)
class LabFolder:
    site: Path

    @property
    def path(self) -> Path:
        return self.site.parent / "lab"

    @property
    def password(self) -> str:
        return (self.path / "password").read_text()

    @property
    def door(self) -> LabPort:
        return LabPort(*json.loads((self.path / "door").read_text()))

    @property
    def mockups(self) -> dict[str, Path]:
        """By kind of device, the captured trees that the lab was started with."""
        file = self.path / "mockups"
        paths = json.loads(file.read_text()) if file.exists() else {}
        return {kind: Path(path) for kind, path in paths.items()}

    def choose(self, mockups: Mapping[str, Path]) -> None:
        (self.path / "mockups").write_text(json.dumps(mockups, default=str))

    def publish(self, door: LabPort) -> None:
        (self.path / "door").write_text(json.dumps(door))

    def exists(self) -> bool:
        """Raises `InputError` if something else has its name."""
        if not os.path.lexists(self.path):
            return False
        mark = self.path / ".gitignore"
        if self.path.is_symlink() or not mark.is_file() or mark.read_text() != _MARK:
            cause = "the lab needs this name for its own folder"
            raise InputError(cause, "Move what is there.", file=self.path)
        return True

    def create(self) -> None:
        self.remove()
        self.path.mkdir(mode=0o700)
        (self.path / ".gitignore").write_text(_MARK)
        (self.path / "password").touch(mode=0o600)
        (self.path / "password").write_text(secrets.token_urlsafe())

    def remove(self) -> None:
        if self.exists():
            shutil.rmtree(self.path)

    def claim(self) -> IO[str]:
        """The lock lasts as long as the process, so a process id under it is never stale."""
        lock = (self.path / "lock").open("w")
        fcntl.flock(lock, fcntl.LOCK_EX)
        print(os.getpid(), file=lock, flush=True)
        return lock

    def process(self) -> int | None:
        if not (self.exists() and (self.path / "lock").exists()):
            return None
        with (self.path / "lock").open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(lock.read() or 0) or None
        return None
