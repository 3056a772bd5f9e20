"""Sizing, naming and wiring around a lock, again and again until every new link has a port."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Network
from aifactory_iac.planner.addressing import AddressSpace
from aifactory_iac.planner.capacity import fit
from aifactory_iac.planner.devices import name_devices
from aifactory_iac.planner.lock.cable_rows import CableRows, cable_rows
from aifactory_iac.planner.lock.cables import Cabled, Rewiring, hold_cables
from aifactory_iac.planner.lock.holding import Holding
from aifactory_iac.planner.lock.layout import as_built
from aifactory_iac.planner.lock.seating import NoRoomError
from aifactory_iac.planner.names import Namer
from aifactory_iac.planner.positions import Position, Positions
from aifactory_iac.planner.shape import Series, Shape
from aifactory_iac.planner.wiring import wire
from aifactory_iac.site.group_numbers import with_another_architecture
from aifactory_iac.site.lock import Lock
from aifactory_iac.site.spec import SiteSpec

_TURNS_TO_LEAVE = {Role.NODE: 2, Role.LEAF: 3, Role.SPINE: 3, Role.CORE: 3}
"""Where a switch must be cabled anew, the links of all else leave their ports first."""


class Wired(NamedTuple):
    shape: Shape
    space: AddressSpace
    namer: Namer
    positions: Positions
    cabled: Cabled
    rows: CableRows


def wire_around(drafted: SiteSpec, lock: Lock, rewiring: Rewiring) -> Wired:
    if not all(row.id for row in lock.devices):
        lock = _with_ids(as_built(drafted, lock), lock)
    spec, crowded = as_built(drafted, lock), Counter[str]()
    while True:
        shape, space = fit(spec)
        namer = Namer(spec, held := Holding(lock, spec))
        positions = name_devices(shape, namer)
        devices = {device.name: device for device in positions} if lock.cables else {}
        rows = cable_rows(held, devices)
        kept = _without_former_rails(held, rows, devices, spec)
        kept = _without_crowded(held, kept, devices, crowded) if crowded else kept
        try:
            cabled = hold_cables(held, shape, positions, wire(shape, positions), kept, rewiring)
        except NoRoomError as error:
            if spec.built.takes_lodgers and _has_new_lodger(shape, error.switch):
                spec = replace(spec, built=replace(spec.built, takes_lodgers=False))
                continue
            if error.may_add and (larger := _with_one_more(shape, error.switch)):
                spec = larger
                continue
            crowded[error.switch.name] += 1
            if crowded[error.switch.name] > max(_TURNS_TO_LEAVE.values()):
                remedy = "Delete rows that pin other links to it, to have them planned anew."
                raise spec.site.error(spec.site.size_key, str(error), remedy) from None
        else:
            return Wired(shape, space, namer, positions, cabled, rows)


def _with_ids(spec: SiteSpec, lock: Lock) -> Lock:
    """Sizing goes by ids, which the first release did not write and users may leave out."""
    held = Holding(lock, spec)
    positions = name_devices(fit(spec)[0], Namer(spec, held))
    ids = {row.line: own.id for own in positions if (row := held.device_row(own.name))}
    return replace(
        lock, devices=[row._replace(id=ids.get(row.line, row.id)) for row in lock.devices]
    )


def _without_former_rails(
    held: Holding, rows: CableRows, devices: Mapping[str, Position], spec: SiteSpec
) -> CableRows:
    """A group that has another architecture now is cabled to east-west as that one has it."""
    changed = with_another_architecture(spec.in_service, held.lock)
    if not changed:
        return rows
    kept = {}
    for end, row in rows.items():
        upper = devices.get(row.b_device)
        if upper and upper.fabric and upper.fabric.plane and upper.compute in changed:
            held.why[row.line] = "the group has another architecture"
        else:
            kept[end] = row
    return kept


def _has_new_lodger(shape: Shape, switch: Position) -> bool:
    fabric = next(fabric for fabric in shape.fabrics if fabric.id == switch.fabric)
    if not fabric.services or switch.series is not Series.LEAF or switch.number > 1:
        return False
    groups = {(fabric.id.network, bank.compute.number) for bank in fabric.services.pairs[0].nodes}
    return any(number for _, number in groups - shape.spec.built.lodgers)


def _with_one_more(shape: Shape, switch: Position) -> SiteSpec | None:
    """An OOB leaf in its hall, or a border pair. None where that would take spines as well."""
    spec, built = shape.spec, shape.spec.built
    fabric = next(fabric for fabric in shape.fabrics if fabric.id == switch.fabric)
    runs = (run for run in fabric.clos.leaf_runs() if run.series is not Series.LEAF)
    count = sum(len(run.numbers) for run in runs if fabric.services or run.pod == switch.hall)
    if fabric.id.network is Network.OOB:
        built = replace(built, aux_leaves=built.aux_leaves | Counter({switch.hall: count + 1}))
    elif fabric.services and fabric.clos.has_spines:
        more = Counter[Network]({fabric.id.network: count // 2 + 1})
        built = replace(built, border_pairs=built.border_pairs | more)
    else:
        return None
    return replace(spec, built=built)


def _without_crowded(
    held: Holding, rows: CableRows, devices: Mapping[str, Position], crowded: Counter[str]
) -> CableRows:
    kept = {}
    for end, row in rows.items():
        lower, upper = devices[row.a_device], devices.get(row.b_device)
        switch = row.a_device if crowded[row.a_device] > crowded[row.b_device] else row.b_device
        is_patch = lower.fabric and row.a_port in lower.ports
        is_uplink = upper and upper.role is Role.EDGE
        turn = 1 if is_patch or is_uplink else _TURNS_TO_LEAVE.get(lower.role, 1)
        if crowded[switch] < turn or (is_patch and switch == row.a_device):
            kept[end] = row
        else:
            held.why[row.line] = f"{switch} has no room for its new links otherwise"
    return kept
