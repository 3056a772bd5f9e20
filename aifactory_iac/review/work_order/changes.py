"""The rows that two plans do not have in common."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from aifactory_iac.plan import Cable, Plan
from aifactory_iac.review.cabling import run_of
from aifactory_iac.review.rows import Row, address_row, cable_row, device_row

Record = TypeVar("Record", bound=Hashable)


@dataclass(frozen=True)
class Changes:
    added: list[Row]
    removed: list[Row]
    changed: list[Row]
    """The new row, with the earlier values of the columns that differ under `was`."""


def devices(old: Plan, new: Plan) -> Changes:
    before, after = ([device_row(plan, device) for device in plan.devices] for plan in (old, new))
    return _paired(before, after, ("name",))


def cables(old: Plan, new: Plan) -> Changes:
    gone, come = only_in(old.cables, new.cables), only_in(new.cables, old.cables)
    return _paired(_fitted(old, gone), _fitted(new, come), ("label",))


def rerouted(old: Plan, new: Plan) -> list[Row]:
    """The links that keep their ports, but follow a device to another rack."""
    staying = old.device.keys() & new.device.keys()
    moved = {name for name in staying if old.device[name].rack != new.device[name].rack}
    had = {cable for name in moved for cable in old.cables_of[name]}
    kept = [cable for cable in new.cables if cable in had] if had else []
    return _paired(_fitted(old, kept), _fitted(new, kept), ("label",)).changed


def addresses(old: Plan, new: Plan) -> Changes:
    gone, come = only_in(old.addresses, new.addresses), only_in(new.addresses, old.addresses)
    key = ("device", "interface", "kind")
    return _paired(map(address_row, gone), map(address_row, come), key)


def only_in(records: Iterable[Record], others: Iterable[Record]) -> list[Record]:
    known = set(others)
    return [record for record in records if record not in known]


def _fitted(plan: Plan, links: Iterable[Cable]) -> Iterable[Row]:
    for cable in links:
        run = run_of(plan, cable)
        yield cable_row(cable) | {
            "a_rack": plan.device[cable.a_device].rack,
            "b_rack": plan.device[cable.b_device].rack,
            "part": run.cable.part,
            "length_m": run.length_m,
        }


def _paired(before: Iterable[Row], after: Iterable[Row], key: Sequence[str]) -> Changes:
    earlier: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in before:
        earlier[tuple(row[column] for column in key)].append(row)
    added, changed = [], []
    for row in after:
        namesakes = earlier.get(tuple(row[column] for column in key))
        if not namesakes:
            added.append(row)
        elif row in namesakes:
            namesakes.remove(row)
        else:
            was = {name: value for name, value in namesakes.pop(0).items() if value != row[name]}
            changed.append(row | {"was": was})
    return Changes(added, [row for rows in earlier.values() for row in rows], changed)
