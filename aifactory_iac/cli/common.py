"""What the commands share. Results go to stdout, and messages to stderr."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Timer
from typing import TYPE_CHECKING, Annotated

import typer

from aifactory_iac.common.errors import printable
from aifactory_iac.common.progress import Progress, unobserved
from aifactory_iac.common.wording import counted
from aifactory_iac.plan import Plan

if TYPE_CHECKING:
    from rich.progress import Progress as Bar


SiteFile = Annotated[Path, typer.Argument(metavar="SITE", help="The site file.", readable=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Phase = Callable[[float, float], Progress]
"""Gives the `Progress` of work that fills the bar from one share to another."""

_QUIET_SECONDS = 0.3


def say(message: str) -> None:
    typer.echo(printable(message), err=True)


def warn(plan: Plan, *, is_locked: bool = False) -> None:
    for warning in plan.warnings:
        say(f"warning: {warning}")
    if plan.numbered_densely and not (is_locked or plan.lock.folder):
        keys = " and ".join(f"`{key}`" for key in plan.numbered_densely)
        say(
            f"warning: the site is numbered densely, to fit {keys}. Only a lock keeps those numbers"
            " as it grows: run `aifactory lock` once it is built."
        )
    for compute in plan.compute_groups:
        units, grow_to = compute.design_units, compute.settings.grow_to
        if grow_to and units > max(grow_to, compute.units):
            whose = f" of {compute.name}" if plan.site.compute else ""
            kept = f"the lock keeps the fabric{whose} laid out for {units} units"
            say(f"warning: {kept}, past `grow_to`. Raise `grow_to` to {units}, or remove it.")
    if plan.lock.overlay.is_under_way and not is_locked:
        say(
            f"warning: the rails are at stage {plan.lock.overlay:d} of 4 on their way into VRFs,"
            " and no tenant is set up before the last. `aifactory diff SITE` shows what remains."
        )
    if plan.lock.postponed and not is_locked:
        links = counted(plan.lock.postponed, "link")
        say(
            f"warning: the lock keeps {links} between switches on other ports than the design"
            " has. `aifactory diff SITE` shows the moves."
        )


@contextmanager
def progress_bar() -> Iterator[Phase]:
    """On a terminal, it appears after a moment, even in the middle of a long step."""
    if not sys.stderr.isatty():
        yield lambda start, end: unobserved
        return
    bar = _bar()

    def show(step: str, done: float) -> None:
        bar.update(bar.task_ids[0], description=step, completed=done)

    (timer := Timer(_QUIET_SECONDS, bar.start)).start()
    try:
        yield lambda start, end: lambda step, done: show(step, start + done * (end - start))
    finally:
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()


def _bar() -> "Bar":
    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(), progress.TaskProgressColumn(), "{task.description}")
    bar = progress.Progress(*columns, console=Console(stderr=True), transient=True)
    bar.add_task("reading", total=1)
    return bar
