"""A work order as the tables that people work through, in the order of the work."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from aifactory_iac.common.wording import counted
from aifactory_iac.review.rows import Row
from aifactory_iac.review.work_order import WorkOrder
from aifactory_iac.review.work_order.changes import is_only_renamed

Cells = Sequence[object]


class Step(NamedTuple):
    title: str
    headings: Sequence[str]
    rows: Sequence[Row]
    cells: Callable[[Row], Cells]
    """Called only for the rows that are shown."""
    by: str
    """The column to count by, when not all are."""

    @property
    def tally(self) -> str:
        counts = Counter(row[self.by] for row in self.rows)
        return ", ".join(f"{count:,} {value}" for value, count in counts.items())


def steps(order: WorkOrder) -> list[Step]:
    def parts(title: str, rows: list[Row]) -> Step:
        headings = (">quantity", "category", "part", "description")
        return Step(title.format(counted(len(rows), "kind")), headings, rows, _part, "category")

    def purchases(rows: list[Row]) -> Step:
        headings = (">quantity", ">to order", "category", "part", "order number", "description")
        return Step(
            f"Buy {counted(len(rows), 'kind')} of part", headings, rows, _purchase, "category"
        )

    def devices(title: str, rows: list[Row]) -> Step:
        headings = ("device", "role", "model", "rack", "height", "AS number")
        return Step(title.format(counted(len(rows), "device")), headings, rows, _device, "role")

    def cables(title: str, rows: list[Row]) -> Step:
        headings = ("label", "rack", "to", "in rack", "Gb/s", "part", "m")
        return Step(title.format(counted(len(rows), "link")), headings, rows, _cable, "network")

    def addresses(title: str, rows: list[Row]) -> Step:
        headings = ("device", "interface", "address", "VRF", "VLAN")
        count = counted(len(rows), "address")
        return Step(title.format(count), headings, rows, _address, "network")

    every = (
        purchases(order.buy),
        cables("Unplug {}", order.cables.removed),
        devices("Take out {}", order.devices.removed),
        devices(
            "Move or change {}", [row for row in order.devices.changed if not _is_as_it_was(row)]
        ),
        devices("Rack {}", order.devices.added),
        cables("Move {}", [row for row in order.cables.changed if not is_only_renamed(row)]),
        cables("Relabel {}", [row for row in order.cables.changed if is_only_renamed(row)]),
        cables("Reroute {}", order.rerouted),
        cables("Cable {}", order.cables.added),
        addresses("Release {}", order.addresses.removed),
        addresses("Change {}", [r for r in order.addresses.changed if not is_only_renamed(r)]),
        addresses("Assign {}", order.addresses.added),
        parts("Left over: {} of part", order.left_over),
    )
    return [step for step in every if step.rows]


def _is_as_it_was(device: Row) -> bool:
    """A group's new name is no work on the floor."""
    return bool(device["was"].keys() <= {"group", "id"})


def _part(row: Row) -> Cells:
    return row["quantity"], row["category"], row["part"], row["description"]


def _purchase(row: Row) -> Cells:
    number = row["order_number"] or ("(to choose)" if row["to_order"] else "(included)")
    what = row["category"], row["part"], number, row["description"]
    return row["quantity"], row["to_order"], *what


def _device(row: Row) -> Cells:
    return [_cell(row, name) for name in ("name", "role", "model", "rack", "rack_unit", "asn")]


def _cable(row: Row) -> Cells:
    rest = (_cell(row, name) for name in ("b_rack", "gbps", "part", "length_m"))
    return _cell(row, "label"), _cell(row, "a_rack"), _cell(row, "b_device", "b_port"), *rest


def _address(row: Row) -> Cells:
    return [_cell(row, name) for name in ("device", "interface", "address", "vrf", "vlan")]


def _cell(row: Row, *columns: str) -> str:
    earlier = row | row.get("was", {})
    was, now = (":".join(str(r[name] or "") for name in columns) for r in (earlier, row))
    return now if was == now else f"{was or 'none'} -> {now or 'none'}"
