"""Growth past `grow_to`: the cables that it moves, and the layout that would have kept them."""

from collections import Counter
from dataclasses import dataclass

from aifactory_iac.common.errors import InputError
from aifactory_iac.common.wording import counted
from aifactory_iac.plan import Plan
from aifactory_iac.planner import plan_site
from aifactory_iac.review.work_order.changes import not_among


@dataclass(frozen=True)
class Outgrown:
    laid_out_for: int
    grow_to: int
    """What the old site should have been laid out for."""
    cables: dict[str, int]
    """How many move or go, by network."""
    message: str


def outgrown(old: Plan, new: Plan) -> Outgrown | None:
    [before], [after] = old.compute_groups, new.compute_groups
    had, needed = before.grow_to or before.units, after.grow_to or after.units
    if needed <= had or before.architecture.id != after.architecture.id:
        return None
    moved = Counter(str(cable.network) for cable in not_among(old.cables, new.cables))
    if not moved:
        return None
    networks = ", ".join(f"{count:,} {network}" for network, count in moved.items())
    message = (
        f"The site was laid out for {counted(had, 'unit')}, and is now laid out for {needed:,}."
        f" {counted(moved.total(), 'cable')} must move or go ({networks})."
        f" {_hindsight(old, new, needed)} Set `grow_to` to the final size now, to move them once."
    )
    return Outgrown(had, needed, dict(moved), message)


def _hindsight(old: Plan, new: Plan, units: int) -> str:
    """Planned rather than promised, since other settings may have changed as well."""
    setting = f"`grow_to: {units}` from the start"
    try:
        wiser = plan_site(old.site.model_copy(update={"grow_to": units}))
    except InputError as error:
        return f"{setting} would have needed other settings as well: {error.cause}."
    more = len(wiser.switches) - len(old.switches)
    price = f"for {counted(more, 'more switch')} then" if more > 0 else "with no more switches"
    if left := len(not_among(wiser.cables, new.cables)):
        return f"With {setting}, {price}, other changes would still have moved {left:,}."
    return f"{setting} would have avoided that, {price}."
