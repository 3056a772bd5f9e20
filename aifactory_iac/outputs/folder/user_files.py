"""Which files of the output folder are the user's, and how they outlive a build."""

import itertools
import os
import shutil
import stat
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from aifactory_iac.common.errors import InputError

MANIFEST = ".aifactory-files"
"""Lists what the last build wrote. Everything else in the folder is the user's."""


def built_files(folder: Path) -> set[str]:
    manifest = folder / MANIFEST
    listed = manifest.read_bytes().splitlines() if manifest.is_file() else []
    return {MANIFEST, *map(os.fsdecode, listed)}


def in_the_way(path: Path) -> InputError:
    cause = "aifactory did not write this, and would have to replace it"
    return InputError(cause, "Move it away, or choose another `--out`.", file=path)


def carry_over(old: Path, new: Path, leave: Collection[str], shown: Path, prefix: str = "") -> None:
    """Hard-link all that is not in `leave`, so that unchanged files keep their times."""
    if not old.is_dir():
        return
    for entry in sorted(os.scandir(old), key=lambda entry: entry.name):
        path, target = f"{prefix}{entry.name}", f"{new}/{entry.name}"
        if entry.is_dir(follow_symlinks=False):
            if os.path.isfile(target):
                raise in_the_way(shown / path)
            Path(target).mkdir(exist_ok=True)
            carry_over(Path(entry), Path(target), leave, shown, f"{path}/")
        elif path in leave and entry.is_file(follow_symlinks=False):
            continue
        else:
            try:
                _link(entry.path, target)
            except FileExistsError:
                raise in_the_way(shown / path) from None
            except FileNotFoundError:
                # An editor's temporary file may be gone by now.
                continue
    _copy_permissions(old, new)


def retire(old: Path, current: Path) -> None:
    """Remove a replaced folder. What was saved in it since `carry_over` moves to `current`."""
    built, rebuilt = built_files(old), built_files(current)

    def empty(prefix: str) -> None:
        (old / prefix).chmod(stat.S_IRWXU)
        # The manifest goes last, so that a killed build leaves it to the next.
        entries = sorted(os.scandir(old / prefix), key=lambda entry: entry.name == MANIFEST)
        if not entries and not os.path.lexists(current / prefix):
            (current / prefix).mkdir(parents=True)
        for entry in entries:
            path = f"{prefix}{entry.name}"
            if entry.is_dir(follow_symlinks=False):
                empty(f"{path}/")
            elif path in built and entry.is_file(follow_symlinks=False):
                os.unlink(entry)
            else:
                _rescue(Path(entry), current / path, may_replace=path not in rebuilt)
        # This fails, and so loses nothing, if yet another file has come.
        (old / prefix).rmdir()

    empty("")


def _rescue(file: Path, target: Path, *, may_replace: bool) -> None:
    if os.path.lexists(target):
        ours, theirs = file.lstat(), target.lstat()
        if os.path.samestat(ours, theirs):
            file.unlink()
            return
        if not may_replace or theirs.st_mtime_ns > ours.st_mtime_ns or target.is_dir():
            names = (target.with_name(f"{target.name}.saved-{n}~") for n in itertools.count(1))
            target = next(name for name in names if not os.path.lexists(name))
    target.parent.mkdir(parents=True, exist_ok=True)
    file.replace(target)


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError as error:
        if os.path.lexists(target):
            raise FileExistsError from error
        # Some file systems have no hard links. `retire` puts the original in the copy's place.
        shutil.copy2(source, target, follow_symlinks=False)


def _copy_permissions(old: Path, new: Path) -> None:
    owner = old.stat()
    # Only root may give a folder away, but any member may give it to a group.
    for user, group in ((-1, owner.st_gid), (owner.st_uid, -1)):
        with suppress(OSError):
            os.chown(new, user, group)
    # With the mode come the access lists and other extended attributes.
    shutil.copystat(old, new)
    os.utime(new)
