"""The two plans that `diff` and `bill --since` compare."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import aifactory_iac
from aifactory_iac.cli.common import say
from aifactory_iac.common.errors import InputError
from aifactory_iac.common.progress import Progress
from aifactory_iac.plan import Plan
from aifactory_iac.planner import plan_next, plan_with_moves
from aifactory_iac.site.lock import lock_of
from aifactory_iac.site.revisions import as_locked, earlier_site


class Sides(NamedTuple):
    new: Plan
    plan_old: Callable[[Progress], Plan]
    """To be called once. The caller may first start other work on the new plan."""


@contextmanager
def sides_of(file: Path, old: str | None, progress: Progress) -> Iterator[Sides]:
    """`old` is a site file or a Git revision. Without it, the old side is the site as locked."""
    site = aifactory_iac.load_site(file)
    progress("reading the lock", 0)
    # A lock takes as much memory as a plan, so `plan_old` takes it out of here, and lets it go.
    locks = [lock_of(site)]
    if old is not None:
        with earlier_site(old, file) as (earlier, choose_lock):
            yield Sides(
                plan_with_moves(site, locks[0], progress=progress),
                lambda own: plan_with_moves(earlier, choose_lock(locks.pop()), progress=own),
            )
        return
    if not locks[0].folder:
        remedy = "Run `aifactory lock` first, or name two sites: `aifactory diff OLD NEW`."
        raise InputError("this site has no lock to compare it with", remedy, file=file)
    new = plan_next(site, locks[0], progress=progress)

    def as_it_was_locked(progress: Progress) -> Plan:
        lock = locks.pop()
        try:
            return plan_with_moves(as_locked(site, lock), lock, is_earlier=True, progress=progress)
        except InputError as error:
            say(
                "warning: only the lock's own rows are compared, since the site as it was locked"
                f" cannot be planned: {error.cause}"
            )
            return new

    yield Sides(new, as_it_was_locked)
