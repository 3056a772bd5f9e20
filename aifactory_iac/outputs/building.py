"""A build: validating a plan, and making the files of its output folder."""

from collections.abc import Iterator
from functools import partial
from os import PathLike
from pathlib import Path

from aifactory_iac.checks.validation import require_valid
from aifactory_iac.common.progress import Progress, unobserved
from aifactory_iac.outputs.cache import BuildCache
from aifactory_iac.outputs.files import File, Kept
from aifactory_iac.outputs.folder.last_build import require_replaceable
from aifactory_iac.outputs.folder.workers import tickets
from aifactory_iac.outputs.folder.writing import Changes, compare_folder, write_folder
from aifactory_iac.outputs.jobs import Job, jobs_of
from aifactory_iac.plan import Plan
from aifactory_iac.plan.memo import memos

# The share of the time that goes to the checks.
_CHECKING = 0.4


def build(
    plan: Plan,
    out: str | PathLike[str],
    *,
    check: bool = False,
    processes: int = 1,
    progress: Progress = unobserved,
) -> Changes:
    """Write the plan's files to `out`, all or nothing. With `check`, only say what would change.

    Raises `BrokenPlanError` if the site is not valid, and `InputError` if an override is refused or
    `out` cannot be written.
    """
    if processes < 1:
        raise ValueError("a build takes at least one process")
    return build_with(None, plan, Path(out), check=check, processes=processes, progress=progress)


def build_with(
    cache: BuildCache | None,
    plan: Plan,
    out: Path,
    *,
    check: bool = False,
    processes: int = 1,
    progress: Progress = unobserved,
) -> Changes:
    examine = partial(require_valid, plan, lambda step, done: progress(step, done * _CHECKING))
    if cache:
        memos[plan] = cache

    def files(row: list[Job]) -> Iterator[File | Kept]:
        for job in row:
            yield from cache.files(job, out) if cache else job.files()

    if processes == 1:
        examine()
    else:
        plan.make_indexes()
    review, *rows = jobs_of(plan)

    def part(own: Iterator[int], is_first: bool) -> Iterator[File | Kept]:
        # The other processes start at once. If the plan is refused, their files are dropped.
        if is_first:
            examine()
            yield from files(review)
        for number in own:
            if is_first:
                progress("writing files", _CHECKING + (1 - _CHECKING) * number / len(rows))
            yield from files(rows[number])

    with tickets(len(rows)) as shared:
        parts = [partial(part, shared, number == 0) for number in range(processes)]
        if check:
            return compare_folder(out, parts)
        return write_folder(out, parts, partial(require_replaceable, plan, out))
