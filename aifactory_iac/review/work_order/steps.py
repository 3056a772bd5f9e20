"""A work order as the tables that people work through, in the order of the work."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from aifactory_iac.common.wording import counted
from aifactory_iac.review.rows import Row
from aifactory_iac.review.work_order import WorkOrder
from aifactory_iac.review.work_order.changes import apart, is_only_renamed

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


def tenant_steps(order: WorkOrder) -> list[Step]:
    def tenants(title: str, rows: list[Row]) -> Step:
        headings = ("tenant", "id", "nodes", "scheduler", "controllers", "reaches", "north-south")
        return Step(
            title.format(counted(len(rows), "tenant")), headings, rows, _tenant, "scheduler"
        )

    def uplinks(verb: str, rows: list[Row]) -> Step:
        headings = ("router", "port", "VLAN", "tenant", "address", "neighbour", "AS", "prefix")
        title = f"{verb} {counted(len(rows), 'uplink')} of tenants on your routers"
        return Step(title, headings, rows, _uplink, "router")

    changed = [row for row in order.tenants.changed if row["was"].keys() != {"nodes"}]
    every = (
        tenants("Add {}", order.tenants.added),
        tenants("Rename {}", [row for row in changed if "name" in row["was"]]),
        tenants("Change {}", [row for row in changed if "name" not in row["was"]]),
        tenants("Remove {}", order.tenants.removed),
        uplinks("Add", order.uplinks.added),
        uplinks("Change", order.uplinks.changed),
        uplinks("Remove", order.uplinks.removed),
    )
    return [step for step in every if step.rows]


def steps(order: WorkOrder, *, whole: bool = True) -> list[Step]:
    def parts(title: str, rows: list[Row]) -> Step:
        headings = (">quantity", "category", "part", "description")
        return Step(title.format(counted(len(rows), "kind")), headings, rows, _part, "category")

    def purchases(rows: list[Row]) -> Step:
        headings = (">quantity", ">to order", "category", "part", "order number", "description")
        return Step(
            f"Buy {counted(len(rows), 'kind')} of part", headings, rows, _purchase, "category"
        )

    def devices(title: str, rows: list[Row]) -> Step:
        headings = ("device", "role", "model", "rack", "rack unit", "AS number")
        return Step(title.format(counted(len(rows), "device")), headings, rows, _device, "role")

    def cables(title: str, rows: list[Row]) -> Step:
        headings = ("label", "rack", "to", "in rack", "Gb/s", "part", "m")
        return Step(title.format(counted(len(rows), "link")), headings, rows, _cable, "network")

    def addresses(title: str, rows: list[Row]) -> Step:
        headings = ("device", "interface", "address", "VRF", "VLAN")
        rows = rows if whole else apart(rows)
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
    """A group's new name, or another tenant, is no work on the floor."""
    return bool(device["was"].keys() <= {"group", "tenant", "id"})


def _tenant(row: Row) -> Cells:
    columns = ("name", "id", "nodes", "scheduler", "controllers", "reaches", "north_south")
    return [_cell(row, name) for name in columns]


def _uplink(row: Row) -> Cells:
    columns = ("router", "port", "vlan", "tenant", "address", "neighbour", "asn", "prefix")
    return [_cell(row, name) for name in columns]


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
    was, now = (":".join(_text(r[name]) for name in columns) for r in (earlier, row))
    return now if was == now else f"{was or 'none'} -> {now or 'none'}"


def _text(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value or "")
