"""From a plan to files. Emitters format what the plan holds; they decide nothing."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from aifactory_iac.checks import BrokenPlanError, check_plan
from aifactory_iac.emit import inventory, readme, switches, tables
from aifactory_iac.emit.folder import Changes, File, compare_folder, write_folder
from aifactory_iac.intent.nvue.overrides import check_overrides
from aifactory_iac.intent.nvue.schema import check_against_schema
from aifactory_iac.plan import Plan

__all__ = ["Changes", "build"]


def build(plan: Plan, out: str | PathLike[str], *, check: bool = False) -> Changes:
    """Write the plan's files to `out`, all or nothing. With `check`, only say what would change.

    Raises `BrokenPlanError` if the plan breaks an invariant, and `InputError` if an override is
    refused or `out` cannot be written.
    """
    check_overrides(plan)
    check_against_schema(plan.site)
    if findings := check_plan(plan):
        raise BrokenPlanError(findings)
    return (compare_folder if check else write_folder)(Path(out), _files(plan))


def _files(plan: Plan) -> Iterator[File]:
    for emitter in (readme, tables, inventory, switches):
        yield from emitter.files(plan)
