"""Locked racks stay where they stand, and new ones go beside their pods."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from aifactory_iac.plan import Rack
from aifactory_iac.planner.floor import Ground, Place, moved
from aifactory_iac.planner.lock.holding import Holding
from aifactory_iac.site import Site
from aifactory_iac.site.lock.rows import RackRow
from aifactory_iac.site.sections.floor import Floor

_GRID = {"racks_per_row", "rack_width_m", "row_pitch_m", "aisle_m", "pods"}


def hold_floor(held: Holding, site: Site, racks: Sequence[Rack]) -> Sequence[Rack]:
    """`racks` stand where the formula has them."""
    proposal = {rack.name: Place(rack.x_m, rack.y_m) for rack in racks}
    rows = {
        n: row for n, row in held.racks.rows.items() if n in proposal and isinstance(row, RackRow)
    }
    locked = {
        name: Place(row.x_m, row.y_m)
        for name, row in rows.items()
        if row.x_m is not None and row.y_m is not None
    }
    racks = _numbered(held, racks, rows)
    if all(place == proposal[name] for name, place in locked.items()):
        return racks
    earlier = (held.lock.site or site).floor
    if earlier.model_dump(include=_GRID) != site.floor.model_dump(include=_GRID):
        held.why |= {row.line: "the site's `floor` has changed" for row in rows.values()}
        return racks

    held.departs = True
    ground, places = Ground(site.floor), {name: proposal[name] for name in site.floor.racks}
    for name, place in places.items():
        ground.add(name, place)
    for name in sorted(locked, key=lambda name: locked[name] != proposal[name]):
        if name in places:
            held.why[rows[name].line] = "`floor.racks` says where it stands"
        elif not (other := ground.rack_at(locked[name])):
            ground.add(name, places.setdefault(name, locked[name]))
        elif other in site.floor.racks:
            held.why[rows[name].line] = f"`floor.racks` puts {other} there"
        else:
            raise held.lock.clash(rows[name].line, rows[other].line, "this place on the floor")
    first = {rack.pod: rack.name for rack in reversed(racks) if rack.name in locked}
    for rack in (rack for rack in racks if rack.name not in places):
        anchor = first.get(rack.pod) or next(iter(locked))
        (x, y), (to_x, to_y) = proposal[anchor], locked[anchor]
        near = _around(moved(proposal[rack.name], to_x - x, to_y - y), site.floor)
        place = places[rack.name] = next(place for place in near if not ground.rack_at(place))
        ground.add(rack.name, place)
    return [rack._replace(x_m=places[rack.name].x_m, y_m=places[rack.name].y_m) for rack in racks]


def _around(place: Place, floor: Floor) -> Iterator[Place]:
    """The places in the rows, the nearest first."""
    width, pitch = floor.rack_width_m, floor.row_pitch_m
    for steps in count():
        for rows in range(int(steps * width / pitch) + 1):
            along = (steps - round(rows * pitch / width)) * width
            for x, y in ((1, 1), (-1, 1), (1, -1), (-1, -1)):
                yield moved(place, x * along, y * rows * pitch)


def _numbered(held: Holding, racks: Sequence[Rack], rows: Mapping[str, RackRow]) -> Sequence[Rack]:
    numbers = {name: row.number for name, row in rows.items() if row.number}
    if all(numbers.get(rack.name, rack.number) == rack.number for rack in racks):
        return racks
    held.departs, holders = True, dict[int, str]()
    for name, number in numbers.items():
        if (other := holders.setdefault(number, name)) != name:
            raise held.lock.clash(rows[name].line, rows[other].line, f"the number {number}")
    free = (number for number in count(1) if number not in holders)
    return [rack._replace(number=numbers.get(rack.name) or next(free)) for rack in racks]
