"""The output folder: always one whole build, with the user's own files kept beside it."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from aifactory_iac.emit.staging import staged
from aifactory_iac.errors import InputError

MANIFEST = ".aifactory-files"
"""Lists what the last build wrote. Everything else in the folder is the user's."""

_REMEDIES = {
    errno.ENOSPC: "Free some space and build again.",
    errno.EDQUOT: "Free some space and build again.",
    errno.EXDEV: "A mount point cannot be replaced: build into a folder inside it.",
    errno.EBUSY: "A mount point cannot be replaced: build into a folder inside it.",
}


class File(NamedTuple):
    path: str
    text: str


@dataclass(frozen=True, slots=True)
class Changes:
    """Paths within the output folder. True if anything was, or would be, written or removed."""

    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.written or self.removed)


def compare_folder(out: Path, files: Iterable[File]) -> Changes:
    changes = Changes()
    with _explained(out):
        for _ in _compared(out, files, changes):
            pass
    return changes


def write_folder(out: Path, files: Iterable[File]) -> Changes:
    changes = Changes()
    with _explained(out):
        folder = _replaceable(out)
        with staged(folder) as staging:
            ours = _manifest(folder)
            for path, content in _compared(folder, files, changes):
                if path not in ours and os.path.lexists(folder / path):
                    raise _in_the_way(out / path)
                (staging.path / path).parent.mkdir(parents=True, exist_ok=True)
                (staging.path / path).write_bytes(content)
            if changes:
                _carry_over(folder, staging.path, {*changes.written, *changes.removed}, out)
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


def _in_the_way(path: Path) -> InputError:
    cause = "aifactory did not write this, and would have to replace it"
    return InputError(cause, "Move it away, or choose another `--out`.", file=path)


def _manifest(folder: Path) -> set[str]:
    listed = (_content(folder / MANIFEST) or b"").decode(errors="replace").splitlines()
    return {MANIFEST, *listed}


def _content(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None


def _compared(folder: Path, files: Iterable[File], changes: Changes) -> Iterator[tuple[str, bytes]]:
    """The files that differ from those in `folder`, noted in `changes` as they pass."""
    paths: list[str] = []

    def with_manifest() -> Iterator[File]:
        for file in files:
            paths.append(file.path)
            yield file
        yield File(MANIFEST, "".join(f"{path}\n" for path in sorted(paths)))

    for path, text in with_manifest():
        content = text.encode()
        if _content(folder / path) == content:
            changes.unchanged.append(path)
        else:
            changes.written.append(path)
            yield path, content
    stale = _manifest(folder) - {MANIFEST, *paths}
    changes.removed.extend(sorted(path for path in stale if (folder / path).is_file()))


def _carry_over(old: Path, new: Path, leave: set[str], shown: Path, prefix: str = "") -> None:
    """Hard-link all that is not in `leave`, so that unchanged files keep their times."""
    if not old.is_dir():
        return
    for entry in sorted(os.scandir(old), key=lambda entry: entry.name):
        path, target = f"{prefix}{entry.name}", new / entry.name
        if entry.is_dir(follow_symlinks=False):
            if target.is_file():
                raise _in_the_way(shown / path)
            target.mkdir(exist_ok=True)
            _carry_over(Path(entry), target, leave, shown, f"{path}/")
        elif path in leave:
            continue
        elif os.path.lexists(target):
            raise _in_the_way(shown / path)
        else:
            _link(entry.path, target)
    shutil.copymode(old, new)


def _link(source: str, target: Path) -> None:
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError:
        # Some file systems have no hard links.
        shutil.copy2(source, target, follow_symlinks=False)
