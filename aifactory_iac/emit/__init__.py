"""From a plan to files. Emitters format what the plan holds; they decide nothing."""

from collections.abc import Iterator
from functools import partial
from os import PathLike
from pathlib import Path

from aifactory_iac.checks import check_plan
from aifactory_iac.emit import (
    acceptance,
    bill,
    cable_check,
    infiniband,
    inventory,
    kubernetes,
    monitoring,
    provisioning,
    readme,
    report,
    servers,
    slurm,
    switches,
    tables,
)
from aifactory_iac.emit.folder import Changes, File, compare_folder, write_folder
from aifactory_iac.errors import BrokenPlanError
from aifactory_iac.intent.nvue.removals import check_removals
from aifactory_iac.intent.nvue.schema import check_against_schema
from aifactory_iac.intent.overrides import check_overrides
from aifactory_iac.plan import Plan
from aifactory_iac.progress import Progress, unobserved

__all__ = ["Changes", "build", "require_sound"]

# Two processes take these in turn, and this order gives them equal work.
_EMITTERS = (
    tables,
    inventory,
    provisioning,
    infiniband,
    readme,
    slurm,
    servers,
    kubernetes,
    report,
    bill,
    cable_check,
    monitoring,
    acceptance,
)
# The share of the time that goes to the checks.
_CHECKING = 0.25


def build(
    plan: Plan,
    out: str | PathLike[str],
    *,
    check: bool = False,
    processes: int = 1,
    progress: Progress = unobserved,
) -> Changes:
    """Write the plan's files to `out`, all or nothing. With `check`, only say what would change.

    Raises `BrokenPlanError` if the plan breaks an invariant, and `InputError` if an override is
    refused or `out` cannot be written.
    """
    if processes < 1:
        raise ValueError("a build takes at least one process")
    require_sound(plan, lambda step, done: progress(step, done * _CHECKING))
    parts = [partial(_part, plan, 0, processes, progress)]
    parts += (partial(_part, plan, part, processes, unobserved) for part in range(1, processes))
    return (compare_folder if check else write_folder)(Path(out), parts)


def require_sound(plan: Plan, progress: Progress = unobserved) -> None:
    """What holds before any file is written, or any device changed."""
    check_overrides(plan)
    check_removals(plan)
    check_against_schema(plan.site)
    if findings := check_plan(plan, progress=progress):
        raise BrokenPlanError(findings)


def _part(plan: Plan, part: int, parts: int, progress: Progress) -> Iterator[File]:
    """Every `parts`th switch config and netplan file, and a turn at the other emitters."""
    configs = plan.ethernet_switches[part::parts]
    progress("writing the plan", _CHECKING)
    for emitter in _EMITTERS[part::parts]:
        yield from emitter.files(plan)
    yield from servers.netplan_files(plan, part, parts)
    for number, file in enumerate(switches.files(plan, configs)):
        progress("writing switch configs", (1 + number / len(configs)) / 2)
        yield file
