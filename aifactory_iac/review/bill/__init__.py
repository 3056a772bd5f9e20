"""What to buy: for the site, for each compute group, and for a step from one plan to another."""

from aifactory_iac.review.bill.lines import (
    Line,
    bill_by_group,
    bill_of,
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
