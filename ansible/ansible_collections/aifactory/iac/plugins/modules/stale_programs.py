"""Runs on a server: finds the daemons that have not read their files."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: stale_programs
short_description: Find the running programs that are older than their files
version_added: 0.2.0
author: The aifactory project
description:
  - A run that ends between writing a file and restarting its program leaves nothing for the next
    run to change. This tells that run what still has to be restarted.
  - Of several processes with one name the youngest counts, so a container's is not taken for ours.
attributes:
  check_mode:
    description: It changes nothing in any mode.
    support: full
options:
  programs:
    description: By the name of its process, the files that a program reads when it starts.
    type: dict
    required: true
"""

EXAMPLES = """
- name: Look for a restart that is due
  aifactory.iac.stale_programs:
    programs:
      munged: [/etc/munge/munge.key]
"""

RETURN = """
stale:
  description: Those that run, and started before one of their files was written.
  returned: always
  type: list
  elements: str
"""

_START_FIELD = 19
"""Among those that follow the name in /proc/PID/stat."""


def starts() -> Iterator[tuple[str, float]]:
    """Each process's name, and the time of day at which it started."""
    boot = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            name, _, rest = file.read_text(errors="replace").partition("(")[2].rpartition(")")
            yield name, boot + int(rest.split()[_START_FIELD]) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    options: dict[str, Any] = {"programs": {"type": "dict", "required": True}}
    module = AnsibleModule(options, supports_check_mode=True)
    youngest, now = dict(sorted(starts())), time.time()
    stale = [
        name
        for name, files in module.params["programs"].items()
        # A file from the future would ask for a restart on every run.
        if any(
            youngest.get(name, now) < f.stat().st_mtime < now
            for f in map(Path, files)
            if f.exists()
        )
    ]
    module.exit_json(stale=stale)


if __name__ == "__main__":
    main()
