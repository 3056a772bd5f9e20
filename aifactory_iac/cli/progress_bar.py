"""A progress bar on stderr, where that is a terminal and the work takes a while."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

from aifactory_iac.progress import Progress

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

Phase = Callable[[float, float], Progress]
"""Gives the `Progress` of work that fills the bar from one share to another."""

_QUIET_SECONDS = 0.3


@contextmanager
def progress_bar() -> Iterator[Phase]:
    due = time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else float("inf")
    with ExitStack() as cleanup:
        bar = cache(lambda: cleanup.enter_context(_bar()))

        def show(step: str, done: float) -> None:
            if time.monotonic() >= due:
                bar().update(bar().task_ids[0], description=step, completed=done)

        yield lambda start, end: lambda step, done: show(step, start + done * (end - start))


def _bar() -> "Bar":
    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(), progress.TaskProgressColumn(), "{task.description}")
    bar = progress.Progress(*columns, console=Console(stderr=True), transient=True)
    bar.add_task("", total=1)
    return bar
