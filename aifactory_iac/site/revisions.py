"""A site file, and the files that it names, as of a Git revision or of its lock."""

import filecmp
import posixpath
import re
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from aifactory_iac.common.errors import InputError, quoted
from aifactory_iac.site import Site, load_site
from aifactory_iac.site.lock import Lock, lock_folder, lock_of

_NODE_ID = re.compile(r"u[0-9]+-n[0-9]+")
_FORMS = "OLD is a site file, a Git revision such as HEAD or origin/main, or REVISION:PATH."


@contextmanager
def earlier_site(old: str, new: Path) -> Iterator[tuple[Site, Callable[[Lock], Lock]]]:
    """`old` is a file, a revision of `new`, or REVISION:PATH. Use the site inside the block.

    The function gives its lock, from that of `new`. A revision has its own lock or none, and a
    file that has none takes that of `new`.
    """
    if _is_file(old):
        site = load_site(old)
        yield site, lambda lock: own if (own := _own_lock(site, lock)).folder else lock
        return
    revision, _, path = old.partition(":")
    folder = Path() if path else new.resolve().parent
    commit = _git(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if not commit:
        remedy = f"{_FORMS} A shallow clone may have to fetch it first."
        raise InputError(f"{quoted(old)} is neither a file nor a Git revision", remedy)
    if not path or path.startswith(("./", "../")):
        prefix = _git(folder, "rev-parse", "--show-prefix").decode().removesuffix("\n")
        path = prefix + (path or new.resolve().name)
    with TemporaryDirectory(prefix="aifactory-") as temporary:
        root = Path(temporary)
        try:
            site = _Checkout(folder, commit.decode().strip(), root).site(posixpath.normpath(path))
            yield site, partial(_own_lock, site)
        except InputError as error:
            if not (error.file and error.file.is_relative_to(root)):
                raise
            file = Path(f"{revision}:{error.file.relative_to(root)}")
            raise InputError(
                error.cause, error.remedy, file=file, line=error.line, key=error.key
            ) from None


def _own_lock(site: Site, known: Lock) -> Lock:
    """A large lock takes seconds to read, and most changes leave it as it is."""
    if known.folder and site.document.file:
        folders = known.folder, lock_folder(site.document.file)
        with suppress(OSError):
            names = sorted({file.name for folder in folders for file in folder.iterdir()})
            if filecmp.cmpfiles(*folders, names, shallow=False)[0] == names:
                return known
    return lock_of(site)


def as_locked(site: Site, lock: Lock) -> Site:
    """It finds its catalog files and sheets beside today's site file."""
    if not lock.site:
        # A lock that was written by hand tells only the size.
        nodes = sum(bool(_NODE_ID.fullmatch(row.id)) for row in lock.devices)
        return site.model_copy(update={"units": None, "nodes": nodes} if nodes else {})
    earlier = lock.site.model_copy()
    earlier.remember(replace(earlier.document, file=site.document.file))
    return earlier


class _Checkout:
    """Copies single files out of a commit: the generated ones beside them may be gigabytes."""

    def __init__(self, folder: Path, commit: str, root: Path) -> None:
        self._folder, self._commit, self._root = folder, commit, root

    def site(self, path: str) -> Site:
        if not self._copy(path):
            remedy = "If it had another path then, give REVISION:PATH, from the repository's top."
            raise InputError("that revision has no such file", remedy, file=self._root / path)
        site, home = load_site(self._root / path), posixpath.dirname(path)
        catalog = [name for name in self._names_in(home) if name.endswith((".yaml", ".yml"))]
        lock = lock_folder(Path(path)).name
        tables = [f"{lock}/{name}" for name in self._names_in(posixpath.join(home, lock))]
        for name in (*catalog, *tables, *site.sheets, *site.infiniband.discovered):
            self._copy(posixpath.normpath(posixpath.join(home, name)))
        return site

    def _names_in(self, folder: str) -> list[str]:
        tree = f"{self._commit}:{folder}"
        names = _git(self._folder, "ls-tree", "--full-tree", "--name-only", "-z", tree)
        return names.decode(errors="replace").split("\0")[:-1]

    def _copy(self, path: str) -> bool:
        if path.startswith(("/", "../")) or not path.isprintable():
            return False
        asked = f"{self._commit}:{path}\n".encode()
        answer = _git(self._folder, "cat-file", "--batch", "--follow-symlinks", stdin=asked)
        header, _, content = answer.partition(b"\n")
        if header.split()[1:2] != [b"blob"]:
            return False
        copy = self._root / path
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content[:-1])
        return True


def _is_file(name: str) -> bool:
    """A folder may have a branch's name, and a pipe counts as a file."""
    try:
        return Path(name).exists() and not Path(name).is_dir()
    except OSError:
        return False


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    """What it prints, or nothing if it fails."""
    command = ["git", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    except FileNotFoundError:
        raise InputError("OLD is not a file, and Git is not installed", _FORMS) from None
    return b"" if done.returncode else done.stdout
