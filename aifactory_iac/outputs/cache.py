"""What a build of a large site may keep of the last one, if only switches' settings have changed.

An entry counts only if it is whole, and was made from the same inputs by the same code. Files are
kept only if they still have the digests that they were written with. So a cache that is stale,
damaged or missing only costs time.
"""

import os
import pickle
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any, TypeVar

from platformdirs import user_cache_path

from aifactory_iac.common.plugins import OWN_PACKAGE
from aifactory_iac.outputs.files import File, Kept
from aifactory_iac.outputs.folder.digests import Reading, holds
from aifactory_iac.outputs.jobs import Job
from aifactory_iac.plan import Plan
from aifactory_iac.plan.memo import SWITCH_SETTINGS

T = TypeVar("T")


class BuildCache:
    def __init__(
        self, plan: Plan, files_read: Sequence[str], readings: Mapping[str, Reading]
    ) -> None:
        """`files_read` has a digest of each file besides the site's that the plan is made from."""
        document = plan.site.document
        design = {key: own for key, own in document.data.items() if key not in SWITCH_SETTINGS}
        files = document.file, plan.lock.folder, files_read
        self._design = _digest(_release(), design, document.blanks, files)
        self._readings = readings
        self._folder = user_cache_path("aifactory") / "builds" / plan.slug

    def value(self, name: str, work: Callable[[], T], settings: object) -> T:
        result: T | None = self._read(name, settings)
        if result is None:
            self._write(name, settings, result := work())
        return result

    def files(self, job: Job, out: Path) -> Iterator[File | Kept]:
        name, settings = f"{job.name}.files", job.settings()
        digests: dict[str, bytes] | None = self._read(name, settings)
        if digests is not None and self._are_intact(out, digests):
            yield from map(Kept, digests)
            return
        digests = {}
        for file in job.files():
            digests[file.path] = sha256(file.text.encode()).digest()
            yield file
        self._write(name, settings, digests)

    def _are_intact(self, out: Path, digests: Mapping[str, bytes]) -> bool:
        return all(holds(f"{out}/{path}", own, self._readings) for path, own in digests.items())

    def _read(self, name: str, settings: object) -> Any:
        with suppress(OSError), (self._folder / name).open("rb") as entry:
            seal, _, content = entry.read().partition(b"\n")
            # Unpickling can run code, so root must not take what a user left in the folder.
            is_ours = os.fstat(entry.fileno()).st_uid == os.geteuid()
            if is_ours and seal == self._seal(name, settings, content):
                return pickle.loads(content)
        return None

    def _write(self, name: str, settings: object, value: object) -> None:
        content = pickle.dumps(value)
        # A user without a home can still build.
        with suppress(OSError):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            (self._folder / name).write_bytes(self._seal(name, settings, content) + b"\n" + content)

    def _seal(self, name: str, settings: object, content: bytes) -> bytes:
        return _digest(self._design, name, settings, sha256(content).digest()).encode()


def _digest(*values: object) -> str:
    """By `repr`, which keeps the order of keys: that can change a file."""
    return sha256(repr(values).encode()).hexdigest()


@cache
def _release() -> str:
    """By its files, since a checkout changes without a new version."""
    package = Path(__file__).parents[1]
    files = sorted(f for f in package.rglob("*") if f.is_file() and f.suffix != ".pyc")
    needed = (re.split(r"[^\w.-]", own)[0] for own in requires(OWN_PACKAGE) or () if ";" not in own)
    return _digest(
        sys.version,
        [version(name) for name in (OWN_PACKAGE, *needed)],
        [(file.relative_to(package), sha256(file.read_bytes()).digest()) for file in files],
    )
