"""What to buy, and what each rack asks of the building, as CSV tables."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from aifactory_iac.common.errors import printable
from aifactory_iac.outputs.files import File
from aifactory_iac.plan import Plan
from aifactory_iac.review.bill import Line, bill_of, uses_of
from aifactory_iac.review.rack_loads import Load, loads_of, total_load

_STARTS_A_FORMULA = ("=", "+", "-", "@")


def files(plan: Plan) -> Iterator[File]:
    yield _table("bom", Line._fields, bill_of(plan))
    yield _table(
        "bom-by-network",
        ("network", "use", "category", "part", "quantity"),
        ((u.network, u.use, u.part.category, u.part.part, count) for u, count in uses_of(plan)),
    )
    loads = loads_of(plan)
    racks = ((r.name, r.pod, r.x_m, r.y_m, *loads[r.name]) for r in plan.racks)
    yield _table("racks", ("rack", "pod", "x_m", "y_m", *Load._fields), racks)
    yield _table("totals", ("racks", *Load._fields), [(len(plan.racks), *total_load(plan))])


def _table(name: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> File:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *(map(_cell, row) for row in rows)])
    return File(f"plan/{name}.csv", text.getvalue())


def _cell(value: object) -> object:
    """A description is free text, which a spreadsheet must not take for a formula."""
    if isinstance(value, float):
        return f"{value:.12g}"
    if not isinstance(value, str):
        return value
    text = printable(" ".join(value.split()))
    return f"'{text}" if text.startswith(_STARTS_A_FORMULA) else text
