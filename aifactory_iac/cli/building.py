"""The work of `build`, with the cache and the second process that a large site gets."""

import os
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from aifactory_iac.checks.overrides import check_overrides
from aifactory_iac.cli.background import in_background
from aifactory_iac.cli.common import progress_bar
from aifactory_iac.outputs.building import build_with
from aifactory_iac.outputs.cache import BuildCache
from aifactory_iac.outputs.folder.digests import has_many_files, read_ahead
from aifactory_iac.outputs.folder.writing import Changes
from aifactory_iac.plan import Plan
from aifactory_iac.planner import plan_site
from aifactory_iac.readers.text import recording_reads
from aifactory_iac.site import load_site

_LARGE_SITE_LINKS = 200_000
# Each process more would need its own copy of the plan.
_MOST_PROCESSES = 2


def plan_and_build(file: Path, out: Path, *, check: bool) -> tuple[Plan, Changes]:
    site = load_site(file)
    # `--check` takes nothing on trust, and nobody knows what a plugin reads.
    may_keep = not (check or site.plugins)
    with ExitStack() as cleanup:
        readings = None
        if may_keep and has_many_files(out):
            readings = cleanup.enter_context(in_background([partial(read_ahead, out)]))
        phase = cleanup.enter_context(progress_bar())
        with recording_reads() as files_read:
            plan = plan_site(site, progress=phase(0, 0.2))
        cache, processes = None, 1
        if len(plan.cables) > _LARGE_SITE_LINKS:
            processes = min(os.cpu_count() or 1, _MOST_PROCESSES)
            if readings:
                # This is due anyway, and a cold disk takes longer than the plan.
                check_overrides(plan)
                plan.make_indexes()
            if may_keep:
                cache = BuildCache(plan, files_read, readings()[0] if readings else {})
        progress = phase(0.2, 1)
        changes = build_with(cache, plan, out, check=check, processes=processes, progress=progress)
    return plan, changes
