"""Where each rack stands. The floor is laid out for `grow_to`, so growth moves no rack."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, product
from math import ceil, sqrt
from operator import attrgetter
from typing import NamedTuple

from aifactory_iac.common.errors import KeyPath, quoted, suggest
from aifactory_iac.plan import Rack, RackKind
from aifactory_iac.site import Site
from aifactory_iac.site.sections.floor import Floor

_SHORTEST_ROW = 16
_RACK_DEPTH_M = 0.6
"""The least that a rack has."""


class Place(NamedTuple):
    x_m: float
    y_m: float


class _Block(NamedTuple):
    """A pod's part of the floor. A lane is one row wide."""

    racks: Sequence[str]
    lane: int
    row: int
    lanes: int = 1


class Ground:
    """Which rack stands where."""

    def __init__(self, floor: Floor) -> None:
        # A centimetre less, since places are rounded to one.
        self._width, self._depth = floor.rack_width_m - 0.011, _RACK_DEPTH_M - 0.011
        self._cells: dict[tuple[float, float], tuple[str, Place]] = {}

    def add(self, rack: str, place: Place) -> None:
        self._cells[place.x_m // self._width, place.y_m // self._depth] = rack, place

    def rack_at(self, place: Place) -> str:
        """One that a rack in this place would overlap, if any."""
        column, row = place.x_m // self._width, place.y_m // self._depth
        for cell in product((column - 1, column, column + 1), (row - 1, row, row + 1)):
            other, (x, y) = self._cells.get(cell, ("", place))
            if other and abs(place.x_m - x) < self._width and abs(place.y_m - y) < self._depth:
                return other
        return ""


def lay_out(site: Site, racks: Sequence[Rack]) -> list[Rack]:
    """The same racks, each with its place."""
    pods = _racks_by_pod(racks)
    largest = max(len(own) for pod, own in pods.items() if pod)
    square = ceil(sqrt(largest * site.floor.row_pitch_m / site.floor.rack_width_m))
    per_row = site.floor.racks_per_row or max(_SHORTEST_ROW, square)
    places = {
        rack: Place(*spot)
        for block in _blocks(site.floor, pods, per_row)
        for rack, spot in zip(block.racks, _spots(site.floor, block, per_row), strict=False)
    }
    left, top = map(min, zip(*places.values(), strict=True))
    places = {rack: moved(place, -left, -top) for rack, place in places.items()}
    _follow_the_site(site, pods, places)
    return [rack._replace(x_m=places[rack.name].x_m, y_m=places[rack.name].y_m) for rack in racks]


def _racks_by_pod(racks: Sequence[Rack]) -> dict[int, list[str]]:
    """Each pod's racks in the order that they stand in: its network racks amid the others."""
    pods = {}
    for pod, members in groupby(sorted(racks, key=attrgetter("pod")), attrgetter("pod")):
        own = list(members)
        compute = [rack.name for rack in own if rack.kind is not RackKind.NETWORK]
        network = [rack.name for rack in own if rack.kind is RackKind.NETWORK]
        half = ceil(len(compute) / 2)
        pods[pod] = [*compute[:half], *network, *compute[half:]]
    return pods


def _blocks(floor: Floor, pods: Mapping[int, Sequence[str]], per_row: int) -> Iterator[_Block]:
    """The first pod as a square, and each other on the free ground that is nearest its middle."""
    (first, racks), *others = pods.items()
    lane_m, row_m = _lane_m(floor, per_row), floor.row_pitch_m
    lanes = 1 if first else max(1, round(sqrt(len(racks) / per_row * row_m / lane_m)))
    rows = ceil(len(racks) / (lanes * per_row))
    yield _Block(racks, 0, 0, lanes)

    def front(lane: int, edge: int, way: int) -> tuple[float, int, int, int]:
        away = abs(lane - (lanes - 1) / 2) * lane_m + abs(edge + way - rows / 2) * row_m
        return away, lane, edge, way

    fronts = []
    for lane in range(-len(others), lanes + len(others)):
        top, bottom = (0, rows) if 0 <= lane < lanes else (rows // 2, rows // 2)
        fronts += [front(lane, top, -1), front(lane, bottom, 1)]
    heapq.heapify(fronts)
    for _, racks in others:
        _, lane, edge, way = fronts[0]
        beyond = edge + way * ceil(len(racks) / per_row)
        heapq.heapreplace(fronts, front(lane, beyond, way))
        yield _Block(racks, lane, min(edge, beyond))


def _lane_m(floor: Floor, per_row: int) -> float:
    return per_row * floor.rack_width_m + floor.aisle_m


def _spots(floor: Floor, block: _Block, per_row: int) -> Iterator[tuple[float, float]]:
    """Every other row runs backwards, so that racks that follow each other are neighbours."""
    lanes, lane_m = range(block.lane, block.lane + block.lanes), _lane_m(floor, per_row)
    along = [lane * lane_m + slot * floor.rack_width_m for lane in lanes for slot in range(per_row)]
    for row in range(ceil(len(block.racks) / len(along))):
        for x in reversed(along) if row % 2 else along:
            yield x, (block.row + row) * floor.row_pitch_m


def moved(place: Place, along: float, across: float) -> Place:
    # Adding 0 turns -0.0 into 0.0.
    return Place(round(place.x_m + along, 2) + 0, round(place.y_m + across, 2) + 0)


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
            places[rack] = moved(places[rack], spot.x_m - first.x_m, spot.y_m - first.y_m)
            moved_by[rack] = key
    for rack, spot in site.floor.racks.items():
        key = moved_by[rack] = ("floor", "racks", rack)
        if rack not in places:
            raise site.error(key, f"there is no rack {quoted(rack)}", suggest(rack, places))
        places[rack] = moved(Place(0, 0), spot.x_m, spot.y_m)
    if moved_by:
        _require_room(site, places, moved_by)


def _require_room(site: Site, places: Mapping[str, Place], moved_by: Mapping[str, KeyPath]) -> None:
    ground = Ground(site.floor)
    for rack in (*(rack for rack in places if rack not in moved_by), *moved_by):
        if rack in moved_by and (other := ground.rack_at(places[rack])):
            x, y = places[other]
            cause = f"{rack} would stand on {other}, at x_m {x:g}, y_m {y:g}"
            raise site.error(moved_by[rack], cause, "Move one of them.")
        ground.add(rack, places[rack])
