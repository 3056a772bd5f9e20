"""What to buy: for the site, for each compute group, and for a step from one plan to another."""

from typing import NamedTuple

from aifactory_iac.plan import Plan
from aifactory_iac.review.bill import lines
from aifactory_iac.review.bill.lines import (
    Line,
    bill_by_group,
    more_in,
    quantities_by_group,
)
from aifactory_iac.review.bill.loads import Load, loads_of, sum_of, total_load
from aifactory_iac.review.bill.pieces import uses_of
from aifactory_iac.review.bill.shares import SHARED

__all__ = [
    "SHARED",
    "Line",
    "Load",
    "bill_by_group",
    "bill_of",
    "loads_of",
    "more_in",
    "quantities_by_group",
    "sum_of",
    "total_load",
    "uses_of",
]


class Counted(NamedTuple):
    category: str
    part: str
    description: str
    quantity: int
    spares: int


def bill_of(plan: Plan) -> tuple[Counted, ...]:
    """The lines without how to order them."""
    return tuple(Counted(*line[:5]) for line in lines.bill_of(plan))
