"""What a build of a large site may keep of the last one, if only switches' settings have changed.

The cache has no file's text. For each job it has a digest of what the job read and one of what it
wrote, and files are kept only if both still match. So a cache that is stale, damaged or missing
only costs time.
"""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.metadata import requires, version
from pathlib import Path

from platformdirs import user_cache_path

from aifactory_iac.common.plugins import OWN_PACKAGE
from aifactory_iac.outputs.files import File, Kept
from aifactory_iac.outputs.folder.writing import content_of
from aifactory_iac.outputs.jobs import SWITCH_SETTINGS, Job
from aifactory_iac.plan import Plan

_INVARIANTS = "invariants"


class BuildCache:
    def __init__(self, plan: Plan, files_read: Sequence[str]) -> None:
        """`files_read` has a digest of each file besides the site's that the plan is made from."""
        document = plan.site.document
        design = {key: own for key, own in document.data.items() if key not in SWITCH_SETTINGS}
        files = document.file, plan.lock.folder, files_read
        self._design = _digest(_release(), design, document.blanks, files)
        self._folder = user_cache_path("aifactory") / "builds" / plan.slug

    @property
    def invariants_hold(self) -> bool:
        """No setting of a switch bears on them."""
        return self._entry(_INVARIANTS) == [self._design]

    def note_invariants_hold(self) -> None:
        self._note(_INVARIANTS, [self._design])

    def files(self, job: Job, out: Path) -> Iterator[File | Kept]:
        inputs = _digest(self._design, job.name, job.settings())
        match self._entry(job.name):
            case [read, written, *paths] if read == inputs and written == _found(
                inputs, out, paths
            ):
                yield from map(Kept, paths)
                return
        paths, digests = [], []
        for file in job.files():
            paths.append(file.path)
            digests.append(sha256(file.text.encode()).digest())
            yield file
        self._note(job.name, [inputs, _digest(inputs, paths, digests), *paths])

    def _entry(self, name: str) -> list[str]:
        try:
            return (self._folder / name).read_bytes().decode().splitlines()
        except (OSError, ValueError):
            return []

    def _note(self, name: str, lines: Iterable[str]) -> None:
        # A user without a home can still build.
        with suppress(OSError):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            (self._folder / name).write_bytes("\n".join(lines).encode())


def _found(inputs: str, out: Path, paths: list[str]) -> str:
    """It covers the inputs too, so that two builds that write one entry cannot mix theirs."""
    contents = (content_of(f"{out}/{path}") for path in paths)
    return _digest(inputs, paths, [own is None or sha256(own).digest() for own in contents])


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
