"""Replacing a folder in one step, with a new one prepared beside it."""

import ctypes
import fcntl
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from aifactory_iac.common.errors import InputError

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2
_MOUNTS = Path("/proc/self/mountinfo")

Retire = Callable[[Path, Path], None]
"""Removes a replaced folder, after moving what must stay to the one that took its place."""


class Staging:
    """`path` holds only copies, and may be deleted. `_previous` may hold a file's only copy."""

    def __init__(self, folder: Path, retire: Retire) -> None:
        self.path = folder.with_name(f".{folder.name}.aifactory-new")
        self._folder, self._retire = folder, retire
        self._previous = _previous_of(folder)

    def swap_in(self) -> None:
        if not self._folder.exists():
            self.path.rename(self._folder)
            return
        refuse_mounts(self._folder)
        self.path.rename(self._previous)
        if not _exchange(self._previous, self._folder):
            self._previous.rename(self.path)
            self._folder.rename(self._previous)
            self.path.rename(self._folder)

    def tidy(self) -> None:
        """Finish a swap that was cut short between its two renames, and remove what is left."""
        if self._previous.exists() and not self._folder.exists():
            (self.path if self.path.exists() else self._previous).rename(self._folder)
        if self._previous.exists():
            refuse_mounts(self._previous)
            self._retire(self._previous, self._folder)
        if self.path.exists():
            refuse_mounts(self.path)
            shutil.rmtree(self.path)


def _previous_of(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.aifactory-old")


def surviving(folder: Path) -> Path | None:
    """The folder, or what it was before a swap that was cut short between its two renames."""
    return next(filter(os.path.lexists, (folder, _previous_of(folder))), None)


@contextmanager
def staged(folder: Path, retire: Retire) -> Iterator[Staging]:
    folder.parent.mkdir(parents=True, exist_ok=True)
    staging = Staging(folder, retire)
    with _locked(folder.parent):
        staging.tidy()
        staging.path.mkdir()
        try:
            yield staging
        finally:
            with suppress(OSError):
                staging.tidy()


def refuse_mounts(folder: Path) -> None:
    """A mount would leave with the folder that is replaced."""
    for mount in _mount_points(folder):
        if mount == folder:
            remedy = "Build into a folder inside it."
        else:
            remedy = "Mount it elsewhere and put a symbolic link here, or choose another `--out`."
        raise InputError("a build cannot replace a folder with a mount point", remedy, file=mount)


def _mount_points(folder: Path) -> Iterator[Path]:
    # Only the kernel's table shows a bind mount within one file system.
    for line in _MOUNTS.read_bytes().splitlines() if _MOUNTS.exists() else ():
        name = re.sub(rb"\\([0-7]{3})", lambda octal: bytes([int(octal[1], 8)]), line.split()[4])
        if (mount := Path(os.fsdecode(name))).is_relative_to(folder):
            yield mount
    yield from (Path(path) for path, _, _ in os.walk(folder) if os.path.ismount(path))


@contextmanager
def _locked(parent: Path) -> Iterator[None]:
    """Two builds into one folder take turns. A killed build's lock goes with it."""
    descriptor = os.open(parent, os.O_RDONLY)
    try:
        # NFS cannot lock a folder.
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _exchange(one: Path, other: Path) -> bool:
    """Swap two paths atomically, where the kernel and the file system can."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    paths = (_AT_FDCWD, os.fsencode(one), _AT_FDCWD, os.fsencode(other))
    return rename is not None and rename(*paths, _RENAME_EXCHANGE) == 0
