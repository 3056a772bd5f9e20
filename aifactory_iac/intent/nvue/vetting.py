"""All that can be wrong with the site's own NVUE as it is written."""

from aifactory_iac.intent.nvue.removals import check_removals
from aifactory_iac.intent.nvue.schema import check_against_schema
from aifactory_iac.intent.overrides import check_overrides
from aifactory_iac.plan import Plan


def vet_overrides(plan: Plan) -> None:
    """Raises `InputError`."""
    check_overrides(plan)
    check_removals(plan)
    check_against_schema(plan.site, plan.ethernet_switches)
