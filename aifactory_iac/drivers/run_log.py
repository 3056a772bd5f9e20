"""The file that takes the detail of a run, for which its summary has no room."""

import os
import re
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from aifactory_iac.common.errors import printable

_LOGS_KEPT = 100


class RunLog:
    """It lies outside the site's repository, and only its user can read it."""

    def __init__(self, name: str) -> None:
        prefix = time.strftime("%Y%m%d-%H%M%S-") + re.sub(r"[^\w.]+", "-", name) + "-"
        try:
            descriptor, path = tempfile.mkstemp(".log", prefix, _folder())
        except (OSError, RuntimeError):
            descriptor, path = tempfile.mkstemp(".log", f"aifactory-{prefix}")
        self.path = Path(path)
        self.is_whole = True
        # With no buffer, a killed run loses nothing, and a forked worker writes nothing twice.
        self._file = os.fdopen(descriptor, "wb", buffering=0)

    def write(self, lines: Iterable[str]) -> None:
        """A full disk must not stop a rollout."""
        text = "".join(f"{line if line.isprintable() else printable(line)}\n" for line in lines)
        data = text.encode()
        try:
            self.is_whole &= self._file.write(data) == len(data)
        except OSError:
            self.is_whole = False

    def close(self) -> str:
        """The sentence that leads to it."""
        self._file.close()
        path = printable(str(self.path))
        return f"Details: {path}" + ("" if self.is_whole else " (cut short by a write error)")


def _folder() -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    folder = (state if state.is_absolute() else Path.home() / ".local/state") / "aifactory/runs"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Some keep their home folder in Git.
    (folder / ".gitignore").write_text("*\n", encoding="utf-8")
    for old in sorted(folder.glob("[0-9]*-*.log"))[: 1 - _LOGS_KEPT]:
        with suppress(OSError):
            old.unlink()
    return folder
