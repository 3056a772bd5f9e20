"""Ansible's recap, which programs read."""

import traceback
from collections.abc import Iterator
from typing import Any

from ansible import constants
from ansible.executor.stats import AggregateStats
from ansible.utils.color import colorize, hostcolor

_COUNTERS = (
    ("ok", "ok", "COLOR_OK"),
    ("changed", "changed", "COLOR_CHANGED"),
    ("unreachable", "unreachable", "COLOR_UNREACHABLE"),
    ("failed", "failures", "COLOR_ERROR"),
    ("skipped", "skipped", "COLOR_SKIP"),
    ("rescued", "rescued", "COLOR_OK"),
    ("ignored", "ignored", "COLOR_WARN"),
)

stats: Any = None
"""The run's counters, once a callback has found them. The process of a task inherits this."""


def find_stats() -> None:
    """For a callback, to which Ansible gives them only when it is too late to add any."""
    global stats
    callers = (frame.f_locals.get("self") for frame, _ in traceback.walk_stack(None))
    found = (getattr(caller, "_stats", None) for caller in callers)
    stats = next((own for own in found if isinstance(own, AggregateStats)), None)


def recap_lines(counted: Any) -> Iterator[str]:
    for host in sorted(counted.processed):
        own = counted.summarize(host)
        counts = (colorize(name, own[key], vars(constants)[hue]) for name, key, hue in _COUNTERS)
        yield f"{hostcolor(host, own)} : {' '.join(counts)}"
