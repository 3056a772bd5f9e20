"""The rows that two plans do not have in common."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Set
from dataclasses import dataclass
from operator import attrgetter
from typing import TypeVar

from aifactory_iac.plan import Cable, Plan
from aifactory_iac.review.rows import Row, address_row, cable_row, device_row
from aifactory_iac.site import ComputeGroup

Record = TypeVar("Record", bound=Hashable)


def successors(old: Plan, new: Plan) -> dict[ComputeGroup, ComputeGroup]:
    """By id, then by name. A draft keeps no ids, so there the same design in its place counts."""
    pairs: dict[ComputeGroup, ComputeGroup] = {}
    for key in (attrgetter("numbering.id"), attrgetter("name"), _design_and_place):
        free = {key(after): after for after in new.compute_groups if after not in pairs.values()}
        for before in old.compute_groups:
            if before not in pairs and key(before) in free:
                pairs[before] = free.pop(key(before))
    return pairs


def _design_and_place(compute: ComputeGroup) -> tuple[str, int]:
    return compute.architecture.id, compute.numbering.units[0]


def _new_ids(old: Plan, new: Plan) -> dict[str, str]:
    """By each old device's name. In a draft, the ids of a group's devices follow its name."""
    ids = {device.name: device.id for device in old.devices}
    for before, after in successors(old, new).items():
        if (was := before.numbering.id_prefix) != (now := after.numbering.id_prefix):
            own = (device for device in old.devices if device.compute == before.name)
            ids |= {device.name: now + device.id.removeprefix(was) for device in own}
    return ids


class Renames:
    """A device is known by its id, and failing that by its name."""

    def __init__(self, old: Plan, new: Plan) -> None:
        by_id = {device.id: device.name for device in new.devices}
        ids = _new_ids(old, new)
        taken = {by_id[id_] for id_ in ids.values() if id_ in by_id}
        self._new_names = {}
        for device in old.devices:
            # One that goes must not pass for another that takes its name.
            leaving = f"{device.name} (old)" if device.name in taken else device.name
            if (name := by_id.get(ids[device.name], leaving)) != device.name:
                self._new_names[device.name] = name
        racks = {rack.id: rack.name for rack in new.racks if rack.id}
        self._racks = {rack.name: racks[rack.id] for rack in old.racks if rack.id in racks}

    def is_same_rack(self, old_name: str, new_name: str) -> bool:
        return self._racks.get(old_name, old_name) == new_name

    @property
    def renamed(self) -> Set[str]:
        """By their old names."""
        return self._new_names.keys()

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
    before, after = _cables_in_doubt(old, new, renames)
    kept = {cable for cable in before if renames.cable(cable) == cable}.intersection(after)
    gone, come = not_among(before, kept), not_among(after, kept)
    changes = _paired(_fitted(old, gone), _fitted(new, come), renames, "a_device", "a_port")
    in_place = {cable.label for cable in set(map(renames.cable, gone)).intersection(come)}
    for row in changes.changed:
        row["relabelled"] = row["label"] in in_place
    return changes


def unplugged(old: Plan, new: Plan, renames: Renames) -> list[Cable]:
    """The old links that the new plan does not have, under the new names."""
    before, _ = _cables_in_doubt(old, new, renames)
    before = list(map(renames.cable, before))
    ends = {cable.a_device for cable in before}
    return not_among(before, (cable for name in ends for cable in new.cables_of.get(name, ())))


def _cables_in_doubt(old: Plan, new: Plan, renames: Renames) -> list[list[Cable]]:
    """Of each plan. All the others are in both, between devices that keep their names."""
    renamed = renames.renamed
    ends = _with_other_records(old.cables_of, new.cables_of) | set(renamed)
    return [
        [cable for cable in plan.cables if cable.a_device in ends or cable.b_device in renamed]
        for plan in (old, new)
    ]


def _with_other_records(old: Mapping[str, object], new: Mapping[str, object]) -> set[str]:
    return {name for name in {*old, *new} if old.get(name) != new.get(name)}


def rerouted(old: Plan, new: Plan, renames: Renames) -> list[Row]:
    """The links that keep their ports, but follow a device to another rack."""
    pairs = ((device, new.device.get(renames.new_name(device.name))) for device in old.devices)
    moved = (was.name for was, now in pairs if now and not renames.is_same_rack(was.rack, now.rack))
    had = {renames.cable(cable): cable for name in moved for cable in old.cables_of[name]}
    kept = [cable for cable in new.cables if cable in had] if had else []
    before = _fitted(old, (had[cable] for cable in kept))
    return _paired(before, _fitted(new, kept), renames, "a_device", "a_port").changed


def addresses(old: Plan, new: Plan, renames: Renames) -> Changes:
    names = _with_other_records(old.addresses_of, new.addresses_of) | set(renames.renamed)
    before, after = ([a for a in plan.addresses if a.device in names] for plan in (old, new))
    kept = {a for a in before if a.device not in renames.renamed}.intersection(after)
    gone, come = (map(address_row, not_among(own, kept)) for own in (before, after))
    return _paired(gone, come, renames, "device", "interface", "kind")


def is_only_renamed(row: Row) -> bool:
    """Of a changed cable or address."""
    return bool(row.get("relabelled")) or row.get("was", {}).keys() == {"device"}


def apart(rows: Iterable[Row]) -> list[Row]:
    """Without the addresses that only follow from a tenant or a handover."""
    return [row for row in rows if "follows" not in row]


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
