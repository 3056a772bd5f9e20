"""From a plan to files. Emitters format what the plan holds; they decide nothing."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from aifactory_iac.checks import check_plan
from aifactory_iac.emit import infiniband, inventory, readme, switches, tables
from aifactory_iac.emit.folder import Changes, File, compare_folder, write_folder
from aifactory_iac.errors import BrokenPlanError
from aifactory_iac.intent.nvue.schema import check_against_schema
from aifactory_iac.intent.overrides import check_overrides
from aifactory_iac.plan import Plan
from aifactory_iac.progress import Progress, unobserved

__all__ = ["Changes", "build"]

# The shares of the time that go to the checks, and to the files that are not switch configs.
_CHECKING, _OTHER_FILES = 0.2, 0.3


def build(
    plan: Plan, out: str | PathLike[str], *, check: bool = False, progress: Progress = unobserved
) -> Changes:
    """Write the plan's files to `out`, all or nothing. With `check`, only say what would change.

    Raises `BrokenPlanError` if the plan breaks an invariant, and `InputError` if an override is
    refused or `out` cannot be written.
    """
    check_overrides(plan)
    check_against_schema(plan.site)
    if findings := check_plan(plan, progress=lambda step, done: progress(step, done * _CHECKING)):
        raise BrokenPlanError(findings)
    return (compare_folder if check else write_folder)(Path(out), _files(plan, progress))


def _files(plan: Plan, progress: Progress) -> Iterator[File]:
    others = (readme, tables, inventory, infiniband)
    for number, emitter in enumerate(others):
        progress("writing the plan", _CHECKING + _OTHER_FILES * number / len(others))
        yield from emitter.files(plan)
    done = _CHECKING + _OTHER_FILES
    for number, file in enumerate(switches.files(plan)):
        progress("writing switch configs", done + (1 - done) * number / len(plan.routers))
        yield file
