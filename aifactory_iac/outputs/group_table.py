"""The compute groups with their numbers, as the plan and the lock list them."""

from collections.abc import Iterator

from aifactory_iac.plan import Plan
from aifactory_iac.site.lock.rows import runs_of

GROUPS = "group,number,id,architecture,server,units,pods,storage_servers,east_west_pool,retired"


def group_rows(plan: Plan) -> Iterator[tuple[str, ...]]:
    for row in plan.lock.groups:
        numbers = map(runs_of, (row.units, row.pods, row.storage_servers))
        names = row.name, str(row.number), row.id, row.architecture, row.server
        yield *names, *numbers, str(row.east_west_pool or ""), "yes" * row.retired
