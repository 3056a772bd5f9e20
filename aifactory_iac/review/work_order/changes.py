"""The rows that two plans do not have in common."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from aifactory_iac.plan import Cable, Plan
from aifactory_iac.review.rows import Row, address_row, cable_row, device_row

Record = TypeVar("Record", bound=Hashable)


class Renames:
    """A device is known by its id, and failing that by its name."""

    def __init__(self, old: Plan, new: Plan) -> None:
        by_id = {device.id: device.name for device in new.devices}
        taken = {by_id[device.id] for device in old.devices if device.id in by_id}
        self._new_names = {}
        for device in old.devices:
            # One that goes must not pass for another that takes its name.
            leaving = f"{device.name} (old)" if device.name in taken else device.name
            if (name := by_id.get(device.id, leaving)) != device.name:
                self._new_names[device.name] = name

    def new_name(self, old_name: str) -> str:
        return self._new_names.get(old_name, old_name)

    def cable(self, old: Cable) -> Cable:
        a, b = self.new_name(old.a_device), self.new_name(old.b_device)
        return old._replace(a_device=a, b_device=b) if self._new_names else old


@dataclass(frozen=True)
class Changes:
    added: list[Row]
    removed: list[Row]
    changed: list[Row]
    """The new row, with the earlier values of the columns that differ under `was`."""


def devices(old: Plan, new: Plan, renames: Renames) -> Changes:
    before, after = ([device_row(plan, device) for device in plan.devices] for plan in (old, new))
    return _paired(before, after, renames, "name")


def cables(old: Plan, new: Plan, renames: Renames) -> Changes:
    """A changed one is `relabelled` if it stays plugged in, and only names differ."""
    kept = {cable for cable in old.cables if renames.cable(cable) == cable}.intersection(new.cables)
    gone, come = not_among(old.cables, kept), not_among(new.cables, kept)
    changes = _paired(_fitted(old, gone), _fitted(new, come), renames, "a_device", "a_port")
    in_place = {cable.label for cable in set(map(renames.cable, gone)).intersection(come)}
    for row in changes.changed:
        row["relabelled"] = row["label"] in in_place
    return changes


def rerouted(old: Plan, new: Plan, renames: Renames) -> list[Row]:
    """The links that keep their ports, but follow a device to another rack."""
    pairs = ((device, new.device.get(renames.new_name(device.name))) for device in old.devices)
    moved = (was.name for was, now in pairs if now and was.rack != now.rack)
    had = {renames.cable(cable): cable for name in moved for cable in old.cables_of[name]}
    kept = [cable for cable in new.cables if cable in had] if had else []
    before = _fitted(old, (had[cable] for cable in kept))
    return _paired(before, _fitted(new, kept), renames, "a_device", "a_port").changed


def addresses(old: Plan, new: Plan, renames: Renames) -> Changes:
    unrenamed = {a for a in old.addresses if renames.new_name(a.device) == a.device}
    kept = unrenamed.intersection(new.addresses)
    gone, come = (map(address_row, not_among(plan.addresses, kept)) for plan in (old, new))
    return _paired(gone, come, renames, "device", "interface", "kind")


def is_only_renamed(row: Row) -> bool:
    """Of a changed cable or address."""
    return bool(row.get("relabelled")) or row.get("was", {}).keys() == {"device"}


def not_among(records: Iterable[Record], others: Iterable[Record]) -> list[Record]:
    known = set(others)
    return [record for record in records if record not in known]


def _fitted(plan: Plan, links: Iterable[Cable]) -> Iterable[Row]:
    for cable in links:
        run = plan.cabling.run_of(cable)
        yield cable_row(cable) | {
            "a_rack": plan.device[cable.a_device].rack,
            "b_rack": plan.device[cable.b_device].rack,
            "part": run.cable.part,
            "length_m": run.length_m,
        }


def _paired(
    before: Iterable[Row], after: Iterable[Row], renames: Renames, device: str, *key: str
) -> Changes:
    """By the device in the column `device`, and the other columns of the `key`."""
    earlier: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in before:
        earlier[renames.new_name(row[device]), *(row[column] for column in key)].append(row)
    added, changed = [], []
    for row in after:
        namesakes = earlier.get((row[device], *(row[column] for column in key)))
        if not namesakes:
            added.append(row)
        elif row in namesakes:
            namesakes.remove(row)
        else:
            was = {name: value for name, value in namesakes.pop(0).items() if value != row[name]}
            changed.append(row | {"was": was})
    return Changes(added, [row for rows in earlier.values() for row in rows], changed)
