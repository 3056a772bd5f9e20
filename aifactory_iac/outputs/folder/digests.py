"""The digests of the last build's files, which a spare core reads while the next is planned."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from aifactory_iac.outputs.folder.user_files import built_files
from aifactory_iac.outputs.folder.writing import content_of

_MANY_FILES = 8000
_READERS = 2


class Reading(NamedTuple):
    stamp: tuple[int, ...]
    """From before the file was read. Any write, replacement or new link changes it."""
    digest: bytes


def has_many_files(out: Path) -> bool:
    with suppress(OSError):
        return len(built_files(out)) > _MANY_FILES
    return False


def read_ahead(out: Path) -> dict[str, Reading]:
    # A cold disk is quicker in order, and with a few requests at once.
    files = [f"{out}/{path}" for path in sorted(built_files(out))]
    parts = [files[start::_READERS] for start in range(_READERS)]
    with ThreadPoolExecutor(_READERS) as pool:
        return dict(chain.from_iterable(pool.map(_read_all, parts)))


def _read_all(files: list[str]) -> list[tuple[str, Reading]]:
    return [(file, reading) for file in files if (reading := _read(file))]


def holds(file: str, digest: bytes, earlier: Mapping[str, Reading]) -> bool:
    reading = earlier.get(file)
    if not reading or reading.stamp != _stamp(file):
        reading = _read(file)
    return reading is not None and reading.digest == digest


def _read(file: str) -> Reading | None:
    with suppress(OSError):
        if (stamp := _stamp(file)) and (content := content_of(file)) is not None:
            return Reading(stamp, sha256(content).digest())
    return None


def _stamp(file: str) -> tuple[int, ...]:
    try:
        status = os.stat(file)
    except (OSError, ValueError):
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
