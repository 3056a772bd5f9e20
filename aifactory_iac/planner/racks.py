"""A rack and a position for every device, within the site's budgets."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from aifactory_iac.catalog import Chassis, IntegratedRack
from aifactory_iac.common.errors import InputError
from aifactory_iac.plan import Device, Rack, RackKind
from aifactory_iac.planner.devices import Position, Positions
from aifactory_iac.planner.names import Namer
from aifactory_iac.planner.shape import Series, Shape
from aifactory_iac.site import Site
from aifactory_iac.site.spec import SiteSpec

_UNITS = {"height_u": "U", "power_kw": "kW", "weight_kg": "kg"}


@dataclass(slots=True)
class _Filling:
    """A rack being filled: servers from the bottom, switches from the top."""

    rack: Rack
    places: dict[Position, int] = field(default_factory=dict)
    below: int = 0
    above: int = 0
    power_kw: float = 0
    weight_kg: float = 0

    def exceeded_by(self, chassis: Chassis) -> tuple[str, float] | None:
        """The first limit that one more chassis would pass, and the figure it would reach."""
        totals = {
            "height_u": self.below + self.above + chassis.height_u,
            "power_kw": round(self.power_kw + chassis.power_kw, 6),
            "weight_kg": round(self.weight_kg + chassis.weight_kg, 6),
        }
        budget = self.rack.budget
        return next(((k, total) for k, total in totals.items() if total > getattr(budget, k)), None)

    def add(self, device: Position) -> None:
        chassis = device.chassis
        if device.fabric:
            self.above += chassis.height_u
            self.places[device] = self.rack.budget.height_u - self.above + 1
        else:
            self.places[device] = self.below + 1
            self.below += chassis.height_u
        self.power_kw += chassis.power_kw
        self.weight_kg += chassis.weight_kg


def place(shape: Shape, positions: Positions) -> tuple[list[Device], list[Rack]]:
    namer = Namer(shape.spec)
    if design := shape.spec.compute.architecture.integrated_rack:
        racks = list(_integrated_racks(shape, positions, design, namer))
    else:
        racks = list(_compute_racks(shape.spec, positions, namer))
    placed = {device for rack in racks for device in rack.places}
    racks += _network_racks(shape.spec, [d for d in positions if d not in placed], namer)

    where = {device: (r.rack.name, unit) for r in racks for device, unit in r.places.items()}
    return [_device(p, *where[p]) for p in positions], [filling.rack for filling in racks]


def _device(position: Position, rack: str, rack_unit: int) -> Device:
    return Device(
        name=position.name,
        role=position.role,
        chassis=position.chassis,
        ports=position.ports,
        network=position.fabric.network if position.fabric else "",
        plane=position.fabric.plane if position.fabric else 0,
        pod=position.pod,
        unit=position.unit,
        rack=rack,
        rack_unit=rack_unit,
        group=position.group.name if position.group else "",
        admin=bool(position.group and position.group.admin),
        id=position.id,
    )


def _compute_rack(
    spec: SiteSpec, namer: Namer, node: Position, index: int, number: int
) -> _Filling:
    name = namer.name("compute_rack", pod=node.pod, unit=node.unit, index=index, number=number)
    kind = RackKind.INTEGRATED if spec.compute.has_nvlink_racks else RackKind.COMPUTE
    return _Filling(Rack(name, kind, spec.compute.rack_budget, node.pod))


def _compute_racks(spec: SiteSpec, positions: Positions, namer: Namer) -> Iterator[_Filling]:
    """A unit starts a new rack, so that it can be delivered and powered on its own."""
    number = 0
    for _, nodes in groupby(positions.nodes, key=lambda node: node.unit):
        racks: list[_Filling] = []
        for node in nodes:
            if not racks or racks[-1].exceeded_by(node.chassis):
                number += 1
                racks.append(_compute_rack(spec, namer, node, len(racks) + 1, number))
                _require_room(spec.site, racks[-1], node)
            racks[-1].add(node)
        yield from racks


def _integrated_racks(
    shape: Shape, positions: Positions, design: IntegratedRack, namer: Namer
) -> Iterator[_Filling]:
    spec = shape.spec
    nodes, leaves = len(design.nodes), len(design.oob_leaves)
    part_units = [unit for part in design.parts for unit in part.positions]
    in_unit: Counter[int] = Counter()
    for number, members in groupby(positions.nodes, key=lambda node: node.number // nodes):
        trays, parts = list(members), positions.rack_parts[number]
        in_unit[trays[0].unit] += 1
        filling = _compute_rack(spec, namer, trays[0], in_unit[trays[0].unit], number + 1)
        filling.places.update(zip(trays, design.nodes, strict=False))
        filling.places.update(zip(parts, part_units, strict=True))
        for index, unit in enumerate(design.oob_leaves):
            filling.places[
                positions.switches[shape.oob.id, Series.LEAF, number * leaves + index]
            ] = unit
        if number == 0:
            _require_whole_rack(spec.site, filling)
        yield filling


def _network_racks(spec: SiteSpec, devices: list[Position], namer: Namer) -> Iterator[_Filling]:
    """Two rows in each hall, so that no rack holds both planes or both halves of a pair."""
    rows: dict[tuple[int, str], list[_Filling]] = defaultdict(list)
    for device in sorted(devices, key=lambda device: device.due):
        plane = device.fabric.plane if device.fabric and spec.compute.planes == 2 else 0
        side = "ab"[plane - 1 if plane else device.index % 2]
        row = rows[device.hall, side]
        if not row or row[-1].exceeded_by(device.chassis):
            name = namer.name("network_rack", pod=device.hall, side=side, index=len(row) + 1)
            row.append(_Filling(Rack(name, RackKind.NETWORK, spec.network_rack, device.hall)))
            _require_room(spec.site, row[-1], device)
        row[-1].add(device)
    for key in sorted(rows):
        yield from rows[key]


def _require_room(site: Site, empty: _Filling, device: Position) -> None:
    if exceeded := empty.exceeded_by(device.chassis):
        raise _over_budget(site, empty.rack, f"one {device.chassis.model}", *exceeded)


def _require_whole_rack(site: Site, filling: _Filling) -> None:
    places = filling.places
    totals = {
        "height_u": max(unit + device.chassis.height_u - 1 for device, unit in places.items()),
        "power_kw": round(sum(device.chassis.power_kw for device in places), 6),
        "weight_kg": round(sum(device.chassis.weight_kg for device in places), 6),
    }
    for limit, total in totals.items():
        if total > getattr(filling.rack.budget, limit):
            raise _over_budget(site, filling.rack, "the rack as delivered", limit, total)


def _over_budget(site: Site, rack: Rack, what: str, limit: str, need: float) -> InputError:
    unit = _UNITS[limit]
    cause = f"a rack may take {getattr(rack.budget, limit):g} {unit}, and {what} takes {need:g}"
    if rack.kind is RackKind.NETWORK:
        return site.error(("racks", limit), cause, f"Raise it to {need:g} or more.")
    own = getattr(site.racks.compute, limit) is not None
    key = ("racks", "compute", limit) if own else ("racks", limit)
    return site.error(key, cause, f"Set `racks.compute.{limit}` to {need:g} or more.")
