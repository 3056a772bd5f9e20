"""Replacing a folder in one step, with a new one prepared beside it."""

import ctypes
import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


class Staging:
    def __init__(self, folder: Path) -> None:
        self.path = folder.with_name(f".{folder.name}.aifactory-new")
        self._folder = folder
        self._previous = folder.with_name(f".{folder.name}.aifactory-old")

    def swap_in(self) -> None:
        if not self._folder.exists():
            self.path.rename(self._folder)
        elif not _exchange(self.path, self._folder):
            self._folder.rename(self._previous)
            self.path.rename(self._folder)

    def tidy(self) -> None:
        """Finish a swap that was cut short between its two renames, and remove what is left."""
        if self._previous.exists() and not self._folder.exists():
            (self.path if self.path.exists() else self._previous).rename(self._folder)
        for leftover in (self.path, self._previous):
            if leftover.exists():
                shutil.rmtree(leftover)


@contextmanager
def staged(folder: Path) -> Iterator[Staging]:
    folder.parent.mkdir(parents=True, exist_ok=True)
    staging = Staging(folder)
    with _locked(folder.parent):
        staging.tidy()
        staging.path.mkdir()
        try:
            yield staging
        finally:
            with suppress(OSError):
                staging.tidy()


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
