"""The output folder: always one whole build, with the user's own files kept beside it.

Here and in `user_files`, a file's path is text: `Path` would add seconds to a large site's build.
"""

import errno
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from aifactory_iac.common.errors import InputError
from aifactory_iac.common.staging import refuse_mounts, staged
from aifactory_iac.outputs.files import File, Kept
from aifactory_iac.outputs.folder.user_files import (
    MANIFEST,
    built_files,
    carry_over,
    in_the_way,
    retire,
)
from aifactory_iac.outputs.folder.workers import in_parts

_REMEDIES = {
    errno.ENOSPC: "Free some space and build again.",
    errno.EDQUOT: "Free some space and build again.",
}


@dataclass(frozen=True, slots=True)
class Changes:
    """Paths within the output folder. True if anything was, or would be, written or removed."""

    written: list[str]
    removed: list[str]
    unchanged: list[str]

    def __bool__(self) -> bool:
        return bool(self.written or self.removed)


Part = Callable[[], Iterable[File | Kept]]
"""Some of a build's files. Each part gets a process of its own."""


def compare_folder(out: Path, parts: Sequence[Part]) -> Changes:
    with _explained(out):
        return _changes(out, parts, lambda path, content: None)


def write_folder(
    out: Path, parts: Sequence[Part], guard: Callable[[], None] = lambda: None
) -> Changes:
    """`guard` may refuse to replace the last build. No other build runs between it and the swap."""
    with _explained(out), staged(folder := _replaceable(out), retire) as staging:
        guard()
        make_folder = cache(lambda name: (staging.path / name).mkdir(parents=True, exist_ok=True))

        def stage(path: str, content: bytes) -> None:
            make_folder(path.rpartition("/")[0])
            with open(f"{staging.path}/{path}", "wb", buffering=0) as file:
                while content:
                    content = content[file.write(content) :]

        if changes := _changes(folder, parts, stage):
            unknown = set(changes.written) - built_files(folder) if folder.exists() else ()
            for path in sorted(unknown):
                if os.path.lexists(f"{folder}/{path}"):
                    raise in_the_way(out / path)
            refuse_mounts(folder)
            carry_over(folder, staging.path, {*changes.written, *changes.removed}, out)
            staging.swap_in()
    return changes


@contextmanager
def _explained(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = _REMEDIES.get(error.errno or 0, "Check it and its parent, or choose another.")
        cause = f"cannot build here: {error.strerror}"
        raise InputError(cause, f"{remedy} The last output is as it was.", file=out) from None


def _replaceable(out: Path) -> Path:
    folder = Path(os.path.realpath(out))
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file, not a folder", "Choose another `--out`.", file=out)
    if Path.cwd().is_relative_to(folder):
        cause = "a build replaces its folder, and you are working in this one"
        raise InputError(cause, "Run it from outside, or choose a folder inside.", file=out)
    return folder


def content_of(file: str) -> bytes | None:
    if not os.path.isfile(file):
        return None
    with open(file, "rb") as stream:
        return stream.read()


def _changes(folder: Path, parts: Sequence[Part], stage: Callable[[str, bytes], None]) -> Changes:
    """Compare each file with the one in `folder`, and pass those that differ to `stage`."""
    is_new = not folder.exists()

    def differences(files: Iterable[File | Kept]) -> dict[str, bool]:
        differs = {}
        for file in files:
            path = file.path
            differs[path] = False
            if isinstance(file, File):
                content = file.text.encode()
                if is_new or content != content_of(f"{folder}/{path}"):
                    differs[path] = True
                    stage(path, content)
        return differs

    results = in_parts(lambda number: differences(parts[number]()), len(parts))
    differs = dict(sorted(item for result in results for item in result.items()))
    differs |= differences([File(MANIFEST, "".join(f"{path}\n" for path in differs))])
    return Changes(
        written=[path for path in differs if differs[path]],
        removed=sorted(p for p in built_files(folder) - differs.keys() if (folder / p).is_file()),
        unchanged=[path for path in differs if not differs[path]],
    )
