"""The rows, and the switches' settings, that two plans do not have in common."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from typing import TypeVar

from aifactory_iac.common.trees import at, merged, only_in
from aifactory_iac.drivers.nvue.commands import commands
from aifactory_iac.drivers.switch_impact import PREFIX_LISTS, Impact, impacts
from aifactory_iac.intent.nvue import document, settings
from aifactory_iac.intent.nvue.overrides import overrides_for
from aifactory_iac.plan import Cable, Plan
from aifactory_iac.review.rows import Row, address_row, cable_row, device_row
from aifactory_iac.review.work_order.effects import ACCESS, RECONFIGURED, Effect
from aifactory_iac.site import ComputeGroup

Record = TypeVar("Record", bound=Hashable)
_EFFECTS = {Impact.FORWARDING: RECONFIGURED, Impact.ACCESS: ACCESS}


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
    moved = (was.name for was, now in pairs if now and not renames.is_same_rack(was.rack, now.rack))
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


@dataclass(frozen=True)
class SwitchChange:
    name: str
    commands: list[str]
    release: str | None
    """The one to install, if it is another."""
    disruptive: bool
    """Whether the commands touch traffic that flows, or logins that work, today."""


def switch_changes(
    old: Plan, new: Plan, renames: Renames
) -> Iterator[tuple[SwitchChange, list[Effect]]]:
    """What tenants bring is left out of the effects: it is judged by tenant, and by node."""
    old_names = {renames.new_name(name): name for name in old.routers}
    alone = cache(lambda plan: plan.unshared() if plan.unshared else plan)
    for name in (switch.name for switch in new.ethernet_switches if switch.name in old_names):
        earlier, later = document(old, old_names[name]), document(new, name)
        if earlier == later:
            continue
        before, after = earlier[1]["set"], later[1]["set"]
        removed, added = merged({}, only_in(before, after)), merged({}, only_in(after, before))
        was, release = earlier[0]["header"]["version"], later[0]["header"]["version"]
        if removed or added or release != was:
            # Only unsetting needs the whole config as plain data, which is slow to make.
            lines = commands(removed, added, merged({}, after) if removed else {})
            if old.unshared or new.unshared:
                before, after = settings(alone(old), old_names[name]), settings(alone(new), name)
            effects = [_EFFECTS[own] for own in impacts(before, after, _own_lists(new, name))]
            install = None if release == was else release
            yield SwitchChange(name, lines, install, bool(effects)), effects


def _own_lists(plan: Plan, name: str) -> set[str]:
    overrides = overrides_for(plan.site, plan.device[name])
    return {key for _, tree in overrides for key in at(tree, *PREFIX_LISTS)}
