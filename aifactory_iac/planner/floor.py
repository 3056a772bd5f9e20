"""Where each rack stands. The floor is laid out for `grow_to`, so growth moves no rack."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import ceil, sqrt
from typing import NamedTuple

from aifactory_iac.common.errors import KeyPath, quoted, suggest
from aifactory_iac.plan import Plan
from aifactory_iac.plan.plan import cached_per_plan
from aifactory_iac.site import Site
from aifactory_iac.site.sections.floor import Floor

_SHORTEST_ROW = 16
_RACK_DEPTH_M = 0.6
"""The least that a rack has."""


class Place(NamedTuple):
    pod: int
    x_m: float
    """Along the rows."""
    y_m: float


class _Block(NamedTuple):
    """A pod's part of the floor. A lane is one row wide."""

    racks: Sequence[str]
    lane: int
    row: int
    lanes: int = 1


@cached_per_plan
def floor_of(plan: Plan) -> Mapping[str, Place]:
    """By rack, with the racks that come by `grow_to`."""
    site, pods = plan.site, _racks_by_pod(plan)
    largest = max(len(racks) for pod, racks in pods.items() if pod)
    square = ceil(sqrt(largest * site.floor.row_pitch_m / site.floor.rack_width_m))
    per_row = site.floor.racks_per_row or max(_SHORTEST_ROW, square)
    places = {
        rack: Place(pod, x, y)
        for pod, block in _blocks(site.floor, pods, per_row)
        for rack, (x, y) in zip(block.racks, _spots(site.floor, block, per_row), strict=False)
    }
    left, top = min(p.x_m for p in places.values()), min(p.y_m for p in places.values())
    places = {rack: _moved(place, -left, -top) for rack, place in places.items()}
    _follow_the_site(site, pods, places)
    return places


def _racks_by_pod(plan: Plan) -> dict[int, list[str]]:
    """Each pod's racks in the order that they stand in: its network racks amid the others."""
    with_nodes = {device.rack for device in plan.full_size.devices if device.role == "node"}
    members = defaultdict(list)
    for rack, pod in plan.full_size.rack_pods.items():
        members[pod].append(rack)
    pods = {}
    for pod, racks in sorted(members.items()):
        compute = [rack for rack in racks if rack in with_nodes]
        network = [rack for rack in racks if rack not in with_nodes]
        half = ceil(len(compute) / 2)
        pods[pod] = [*compute[:half], *network, *compute[half:]]
    return pods


def _blocks(
    floor: Floor, pods: Mapping[int, Sequence[str]], per_row: int
) -> Iterator[tuple[int, _Block]]:
    """The first pod as a square, and each other on the free ground that is nearest its middle."""
    (first, racks), *others = pods.items()
    lane_m, row_m = _lane_m(floor, per_row), floor.row_pitch_m
    lanes = 1 if first else max(1, round(sqrt(len(racks) / per_row * row_m / lane_m)))
    rows = ceil(len(racks) / (lanes * per_row))
    yield first, _Block(racks, 0, 0, lanes)

    def front(lane: int, edge: int, way: int) -> tuple[float, int, int, int]:
        away = abs(lane - (lanes - 1) / 2) * lane_m + abs(edge + way - rows / 2) * row_m
        return away, lane, edge, way

    fronts = []
    for lane in range(-len(others), lanes + len(others)):
        top, bottom = (0, rows) if 0 <= lane < lanes else (rows // 2, rows // 2)
        fronts += [front(lane, top, -1), front(lane, bottom, 1)]
    heapq.heapify(fronts)
    for pod, racks in others:
        _, lane, edge, way = fronts[0]
        beyond = edge + way * ceil(len(racks) / per_row)
        heapq.heapreplace(fronts, front(lane, beyond, way))
        yield pod, _Block(racks, lane, min(edge, beyond))


def _lane_m(floor: Floor, per_row: int) -> float:
    return per_row * floor.rack_width_m + floor.aisle_m


def _spots(floor: Floor, block: _Block, per_row: int) -> Iterator[tuple[float, float]]:
    """Every other row runs backwards, so that racks that follow each other are neighbours."""
    lanes, lane_m = range(block.lane, block.lane + block.lanes), _lane_m(floor, per_row)
    along = [lane * lane_m + slot * floor.rack_width_m for lane in lanes for slot in range(per_row)]
    for row in range(ceil(len(block.racks) / len(along))):
        for x in reversed(along) if row % 2 else along:
            yield x, (block.row + row) * floor.row_pitch_m


def _moved(place: Place, along: float, across: float) -> Place:
    # Adding 0 turns -0.0 into 0.0.
    return Place(place.pod, round(place.x_m + along, 2) + 0, round(place.y_m + across, 2) + 0)


def _follow_the_site(
    site: Site, pods: Mapping[int, Sequence[str]], places: dict[str, Place]
) -> None:
    """Move the pods and racks that the site file places itself."""
    moved_by: dict[str, KeyPath] = {}
    for pod, spot in site.floor.pods.items():
        key: KeyPath = ("floor", "pods", str(pod))
        if pod not in pods:
            remedy = f"Use a pod from {min(pods)} to {max(pods)}, or raise `grow_to`."
            raise site.error(key, f"no rack stands with pod {pod}", remedy)
        first = places[pods[pod][0]]
        for rack in pods[pod]:
            places[rack] = _moved(places[rack], spot.x_m - first.x_m, spot.y_m - first.y_m)
            moved_by[rack] = key
    for rack, spot in site.floor.racks.items():
        key = moved_by[rack] = ("floor", "racks", rack)
        if rack not in places:
            raise site.error(key, f"there is no rack {quoted(rack)}", suggest(rack, places))
        places[rack] = _moved(Place(places[rack].pod, 0, 0), spot.x_m, spot.y_m)
    if moved_by:
        _require_room(site, places, moved_by)


def _require_room(site: Site, places: Mapping[str, Place], moved_by: Mapping[str, KeyPath]) -> None:
    # A centimetre less, since places are rounded to one.
    width, depth = site.floor.rack_width_m - 0.011, _RACK_DEPTH_M - 0.011
    cells: dict[tuple[float, float], str] = {}
    for rack in (*(rack for rack in places if rack not in moved_by), *moved_by):
        _, x, y = places[rack]
        column, row = x // width, y // depth
        for cell in product((column - 1, column, column + 1), (row - 1, row, row + 1)):
            if rack in moved_by and (other := cells.get(cell)):
                _, other_x, other_y = places[other]
                if abs(x - other_x) < width and abs(y - other_y) < depth:
                    cause = f"{rack} would stand on {other}, at x_m {other_x:g}, y_m {other_y:g}"
                    raise site.error(moved_by[rack], cause, "Move one of them.")
        cells[column, row] = rack
