"""The work of `diff`: validating the new site, and comparing it with the old one."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

from aifactory_iac.checks.validation import Verdict, validate
from aifactory_iac.cli.background import in_background
from aifactory_iac.cli.common import Phase
from aifactory_iac.cli.sides import Sides
from aifactory_iac.outputs.jobs import service_files
from aifactory_iac.review.work_order import Jobs, WorkOrder, in_this_process, work_order
from aifactory_iac.review.work_order.sharing import with_records_of

# A site this large is compared by two processes.
_LINKS_TO_SHARE = 50_000


def compare(sides: Sides, phase: Phase) -> tuple[WorkOrder, Verdict]:
    """Only the new side is validated, so that the work order of a repair can be printed."""
    new, verdicts = sides.new, list[Verdict]()
    is_large = len(new.cables) > _LINKS_TO_SHARE and (os.cpu_count() or 1) > 1
    start = in_background if is_large else in_this_process
    judge = partial(validate, new, for_moves=bool(new.lock.moves))
    # Each process would otherwise make these indexes for itself.
    _ = new.cables_of, new.addresses_of, new.device

    @contextmanager
    def after_validating(jobs: Jobs) -> Iterator[Callable[[], list[Any]]]:
        with start([judge, *jobs]) as finish:
            results = cache(finish)
            yield lambda: results()[1:]
            verdicts.append(results()[0])

    if is_large and new.lock.folder:
        # A process that started while the lock's rows are in use would get a copy of them.
        old, start_jobs = with_records_of(new, sides.plan_old(phase(0.3, 0.5))), after_validating
    else:
        with start([judge]) as finish:
            old, start_jobs = with_records_of(new, sides.plan_old(phase(0.3, 0.5))), start
            verdicts += finish()
    order = work_order(old, new, service_files, start=start_jobs, progress=phase(0.5, 1))
    return order, verdicts[0]
