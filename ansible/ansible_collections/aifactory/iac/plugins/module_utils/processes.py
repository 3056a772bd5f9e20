"""The processes of the server that a module runs on."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

NAME_LENGTH = 15
"""The kernel keeps no more of a program's name."""
_START_FIELD = 19
"""Among those that follow the name in /proc/PID/stat."""


def host_programs() -> dict[str, float]:
    """By name, the time of day at which the youngest started. A container's are left out."""
    return dict(sorted(_starts()))


def has_systemd() -> bool:
    return Path("/run/systemd/system").is_dir()


def _starts() -> Iterator[tuple[str, float]]:
    boot = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
    own = Path("/proc/self/ns/pid").readlink()
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            stat = (folder / "stat").read_text(errors="replace")
            name, _, rest = stat.partition("(")[2].rpartition(")")
            fields = rest.split()
            if fields[0] != "Z" and (folder / "ns/pid").readlink() == own:
                yield name, boot + int(fields[_START_FIELD]) / os.sysconf("SC_CLK_TCK")
