"""The work of `diff`: validating the new site, and comparing it with the old one."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from typing import Any

from aifactory_iac.checks.validation import Verdict, validate
from aifactory_iac.cli.background import in_background
from aifactory_iac.cli.common import Phase
from aifactory_iac.cli.sides import Sides
from aifactory_iac.outputs.jobs import service_files
from aifactory_iac.review.work_order import Jobs, Start, WorkOrder, in_this_process, work_order
from aifactory_iac.review.work_order.sharing import with_records_of

# A site this large is compared by two processes.
_LINKS_TO_SHARE = 50_000

_Judge = Callable[[], Verdict]
_Order = Callable[[Start], WorkOrder]


def compare(sides: Sides, phase: Phase) -> tuple[WorkOrder, Verdict]:
    """Only the new side is validated, so that the work order of a repair can be printed."""
    new = sides.new
    judge = partial(validate, new, for_moves=bool(new.lock.moves))

    def order(start: Start) -> WorkOrder:
        old = with_records_of(new, sides.plan_old(phase(0.3, 0.5)))
        return work_order(old, new, service_files(), start=start, progress=phase(0.5, 1))

    if len(new.cables) <= _LINKS_TO_SHARE or (os.cpu_count() or 1) == 1:
        verdict = judge()
        return order(in_this_process), verdict
    new.make_indexes()
    # A process that started while the lock's rows are in use would get a copy of them.
    return (_judging_with_the_jobs if new.lock.folder else _judging_first)(judge, order)


def _judging_first(judge: _Judge, order: _Order) -> tuple[WorkOrder, Verdict]:
    """The jobs' process starts once the judge's has ended: each takes much of a plan's memory."""
    with in_background([judge]) as finish:
        verdicts = cache(finish)

        def start(jobs: Jobs) -> AbstractContextManager[Callable[[], list[Any]]]:
            verdicts()
            return in_background(jobs)

        return order(start), verdicts()[0]


def _judging_with_the_jobs(judge: _Judge, order: _Order) -> tuple[WorkOrder, Verdict]:
    verdicts: list[Verdict] = []

    @contextmanager
    def start(jobs: Jobs) -> Iterator[Callable[[], list[Any]]]:
        every: Jobs = [judge, *jobs]
        with in_background(every) as finish:
            results = cache(finish)
            yield lambda: results()[1:]
            verdicts.append(results()[0])

    return order(start), verdicts[0]
