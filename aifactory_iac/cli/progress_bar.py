"""A progress bar on stderr, where that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from aifactory_iac.progress import Progress, unobserved

Phase = Callable[[float, float], Progress]
"""Gives the `Progress` of work that fills the bar from one share to another."""


@contextmanager
def progress_bar() -> Iterator[Phase]:
    if not sys.stderr.isatty():
        yield lambda start, end: unobserved
        return
    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(), progress.TaskProgressColumn(), "{task.description}")
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("reading", total=1)

        def phase(start: float, end: float) -> Progress:
            return lambda step, done: bar.update(
                task, description=step, completed=start + done * (end - start)
            )

        yield phase
