"""What to buy: for the site, for each compute group, and for a step from one plan to another."""

from aifactory_iac.review.bill.lines import (
    Line,
    bill_by_group,
    bill_of,
    more_in,
    quantities_by_group,
)
from aifactory_iac.review.bill.pieces import uses_of
from aifactory_iac.review.bill.shares import SHARED

__all__ = [
    "SHARED",
    "Line",
    "bill_by_group",
    "bill_of",
    "more_in",
    "quantities_by_group",
    "uses_of",
]
