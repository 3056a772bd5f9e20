"""Locked devices stay in their racks, and new ones take the formula's place or the first free."""

from aifactory_iac.common.errors import quoted
from aifactory_iac.plan import RackKind
from aifactory_iac.planner.lock.holding import Holding
from aifactory_iac.planner.names import RACK_NAME, RACK_NAME_RULE
from aifactory_iac.planner.positions import Position
from aifactory_iac.planner.racks import Filling, Racking
from aifactory_iac.site.lock.rows import DeviceRow, Table


def hold_racks(held: Holding, racking: Racking, here: set[str]) -> list[Filling]:
    if not held.lock.devices:
        return racking.fillings
    proposal = {
        device: (own, unit) for own in racking.fillings for device, unit in own.places.items()
    }
    rows = {d: row for d in proposal if d.name in here and (row := held.device_row(d.name))}
    racking.extend_rows()
    _name_whole_racks(held, racking, rows)
    hall = _Hall(held, racking)
    wanted = {device: hall.named(row, device, proposal[device][0]) for device, row in rows.items()}
    stays = {
        d: (wanted[d], row.rack_unit or proposal[d][1]) == proposal[d] for d, row in rows.items()
    }
    if all(stays.values()):
        return racking.fillings

    held.departs = True
    for filling in racking.fillings:
        if filling.rack.kind is not RackKind.INTEGRATED:
            filling.clear()
    loose = {
        d: None for d, (own, _) in proposal.items() if own.rack.kind is not RackKind.INTEGRATED
    }
    # Of two rows that collide, the error is to point at the one that was edited.
    for device in sorted(rows, key=lambda d: (not rows[d].rack_unit, not stays[d])):
        row, (filling, unit) = rows[device], proposal[device]
        if not stays[device]:
            held.pin(Table.DEVICES, row.line, device.name)
        if device in loose and hall.hold(device, row, wanted[device], unit):
            del loose[device]
        elif device not in loose and not stays[device]:
            cause = f"{filling.rack.name} is delivered whole, with {device.name} at U{unit}"
            held.why[row.line] = cause
    for device in [d for d in loose if proposal[d][0].add_at(d, proposal[d][1])]:
        del loose[device]
    for device in sorted(loose, key=lambda device: device.name not in here):
        racking.add(device, proposal[device][0].row)
    return racking.fillings


def _name_whole_racks(held: Holding, racking: Racking, rows: dict[Position, DeviceRow]) -> None:
    """A rack that is delivered whole takes the name that the rows of its devices agree on."""
    for filling in (own for own in racking.fillings if own.rack.kind is RackKind.INTEGRATED):
        own = [rows[device] for device in filling.places if device in rows and rows[device].rack]
        names = {row.rack.lower(): row for row in own}
        if len(names) == 1 and own[0].rack.lower() not in held.racks.spellings:
            _require_name(held, own[0])
            earlier, row = filling.rack, held.racks.rows.pop(filling.rack.name, None)
            filling.rack = earlier._replace(name=own[0].rack)
            held.racks.renamed.pop(earlier.name, None)
            held.racks.enter(own[0].rack, earlier.id, earlier.name, row)
            held.departs = True


def _require_name(held: Holding, row: DeviceRow) -> None:
    if not RACK_NAME.fullmatch(row.rack):
        cause = f"{quoted(row.rack)} cannot be the name of a rack"
        raise held.lock.error(row.line, cause, RACK_NAME_RULE)


class _Hall:
    def __init__(self, held: Holding, racking: Racking) -> None:
        self._held, self._racking = held, racking
        self._by_name = {filling.rack.name: filling for filling in racking.fillings}
        self._rows: dict[Position, DeviceRow] = {}

    def named(self, row: DeviceRow, device: Position, proposed: Filling) -> Filling:
        """A name that the formula does not give is a rack of the site's own."""
        names = self._held.racks
        if not row.rack:
            return proposed
        if name := names.spellings.get(row.rack.lower()):
            return self._by_name[name]
        _require_name(self._held, row)
        own = names.row_named(row.rack)
        name = own.name if own else row.rack
        filling = self._by_name[name] = self._racking.own_rack(name, device)
        names.enter(name, "", name, own)
        return filling

    def hold(self, device: Position, row: DeviceRow, filling: Filling, proposed: int) -> bool:
        rack, unit = filling.rack, row.rack_unit
        for other in filling.in_the_way(device, unit) if unit else ():
            theirs = self._rows.get(other)
            if theirs and filling.places[other] == unit:
                raise self._held.lock.clash(row.line, theirs.line, f"U{unit} of {rack.name}")
            self._held.why[row.line] = f"it would overlap {other.name} in {rack.name}"
            return False
        if filling.add_at(device, unit or proposed) or (not unit and filling.add(device)):
            self._rows[device] = row
            return True
        self._held.why[row.line] = filling.why_not(device, unit)
        return False
