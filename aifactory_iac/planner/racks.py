"""A rack and a position for every device, within the site's budgets."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from aifactory_iac.common.errors import InputError
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Cable, Device, Port, Rack, RackKind
from aifactory_iac.planner.names import Namer
from aifactory_iac.planner.patterns import NOBODY, Owner, Placeholders
from aifactory_iac.planner.positions import Position, Positions, node_leaves
from aifactory_iac.planner.shape import Shape
from aifactory_iac.site import ComputeGroup

_UNITS = {"height_u": "U", "power_kw": "kW", "weight_kg": "kg"}


class RowOfRacks(NamedTuple):
    """Racks that are numbered together: a unit's, or one side of a pod's network racks."""

    pod: int
    unit: int = 0
    side: str = ""


@dataclass(slots=True, eq=False)
class Filling:
    """A rack being filled: servers from the bottom, switches from the top."""

    rack: Rack
    row: RowOfRacks
    places: dict[Position, int] = field(default_factory=dict)
    taken: int = 0
    """One bit for each U."""
    power_kw: float = 0
    weight_kg: float = 0

    def exceeded_by(self, device: Position) -> tuple[str, float] | None:
        """The first limit that one more device would pass, and the figure it would reach."""
        chassis, budget = device.chassis, self.rack.budget
        totals = {
            "height_u": self.taken.bit_count() + chassis.height_u,
            "power_kw": round(self.power_kw + chassis.power_kw, 6),
            "weight_kg": round(self.weight_kg + chassis.weight_kg, 6),
        }
        return next(((k, total) for k, total in totals.items() if total > getattr(budget, k)), None)

    def add(self, device: Position) -> bool:
        """At the first free place, if there is one."""
        units = range(1, self.rack.budget.height_u - device.chassis.height_u + 2)
        free = (u for u in (units[::-1] if device.fabric else units) if self._is_free(device, u))
        return self.add_at(device, next(free, 0))

    def add_at(self, device: Position, unit: int) -> bool:
        top = unit + device.chassis.height_u - 1
        if not unit or top > self.rack.budget.height_u or self.exceeded_by(device):
            return False
        if is_free := self._is_free(device, unit):
            self.put(device, unit)
        return is_free

    def put(self, device: Position, unit: int) -> None:
        self.places[device] = unit
        self.taken |= _bits(device, unit)
        self.power_kw += device.chassis.power_kw
        self.weight_kg += device.chassis.weight_kg

    def clear(self) -> None:
        self.places, self.taken, self.power_kw, self.weight_kg = {}, 0, 0, 0

    def in_the_way(self, device: Position, unit: int) -> Iterator[Position]:
        if not self._is_free(device, unit):
            own = _bits(device, unit)
            yield from (other for other, u in self.places.items() if _bits(other, u) & own)

    def why_not(self, device: Position, unit: int) -> str:
        top = "height_u", unit + device.chassis.height_u - 1
        limit, total = self.exceeded_by(device) or top
        most = getattr(self.rack.budget, limit)
        if total <= most:
            return f"{self.rack.name} has no {device.chassis.height_u} U free in one piece"
        return f"{self.rack.name} would take {total:g} {_UNITS[limit]}, over its budget of {most:g}"

    def _is_free(self, device: Position, unit: int) -> bool:
        return not self.taken & _bits(device, unit)


def _bits(device: Position, unit: int) -> int:
    return ((1 << device.chassis.height_u) - 1) << unit


class Racking:
    def __init__(self, shape: Shape, positions: Positions, namer: Namer) -> None:
        self._spec, self._namer = shape.spec, namer
        self._rows: dict[RowOfRacks, list[Filling]] = defaultdict(list)
        self._own: list[Filling] = []
        self._compute_racks: Counter[ComputeGroup] = Counter()
        self._units = {
            unit: (c, n) for c in shape.spec.in_service for n, unit in enumerate(c.numbering.units)
        }
        for compute in shape.spec.in_service:
            if compute.has_nvlink_racks:
                self._fill_integrated(positions, compute, node_leaves(shape, positions, compute))
                continue
            # A unit starts a new rack, so that it can be delivered and powered on its own.
            for node in positions.nodes[compute.number]:
                self._append(node, RowOfRacks(node.pod, node.unit))
        placed = {device for filling in self.fillings for device in filling.places}
        for device in sorted((d for d in positions if d not in placed), key=lambda d: d.due.nodes):
            # Two rows in each hall, so that no rack holds both planes or both halves of a pair.
            plane = (
                device.fabric.plane
                if device.fabric and device.compute and device.compute.planes > 1
                else 0
            )
            side = "ab"[(plane - 1 if plane else device.index) % 2]
            self._append(device, RowOfRacks(device.hall, side=side))

    @property
    def fillings(self) -> list[Filling]:
        rows = sorted(self._rows, key=lambda row: (not row.unit, row))
        return [*(filling for row in rows for filling in self._rows[row]), *self._own]

    def _append(self, device: Position, row: RowOfRacks) -> None:
        if not (self._rows[row] and self._rows[row][-1].add(device)):
            self._start(row, device)

    def add(self, device: Position, row: RowOfRacks) -> None:
        """At the first free place of the row."""
        if not any(filling.add(device) for filling in self._rows[row]):
            self._start(row, device)

    def _start(self, row: RowOfRacks, device: Position) -> None:
        filling = self._next_rack(row)
        if exceeded := filling.exceeded_by(device):
            what = f"one {device.chassis.model}"
            raise self._over_budget(filling, what, *exceeded)
        filling.add(device)

    def extend_rows(self) -> None:
        """With the further racks that the lock has."""
        for row in list(self._rows):
            while self._namer.is_locked_rack(*self._naming(row)):
                self._next_rack(row)

    def own_rack(self, name: str, first: Position) -> Filling:
        """One that the site had before, and that takes only what is pinned in it."""
        kind, budget = RackKind.NETWORK, self._spec.network_rack
        if first.role is Role.NODE and first.compute:
            kind, budget = RackKind.COMPUTE, first.compute.rack_budget
        self._own.append(Filling(Rack(name, kind, budget, first.hall), RowOfRacks(first.hall)))
        return self._own[-1]

    def _naming(self, row: RowOfRacks) -> tuple[str, Placeholders, Owner]:
        place: dict[str, str | int] = {"pod": row.pod, "index": len(self._rows[row]) + 1}
        if not row.unit:
            return "network_rack", place | {"side": row.side}, NOBODY
        compute, unit = self._units[row.unit]
        place["kind"] = "gpu" if compute.server.gpus else "cpu"
        place |= {"unit": row.unit, "number": self._compute_racks[compute] + 1}
        return "compute_rack", place, Owner(compute, {"unit": unit + 1})

    def _next_rack(self, row: RowOfRacks) -> Filling:
        name, id_ = self._namer.rack(*self._naming(row))
        kind, budget = RackKind.NETWORK, self._spec.network_rack
        if row.unit:
            compute, _ = self._units[row.unit]
            self._compute_racks[compute] += 1
            kind = RackKind.INTEGRATED if compute.has_nvlink_racks else RackKind.COMPUTE
            budget = compute.rack_budget
        self._rows[row].append(Filling(Rack(name, kind, budget, row.pod, id=id_), row))
        return self._rows[row][-1]

    def _fill_integrated(
        self, positions: Positions, compute: ComputeGroup, oob: list[Position]
    ) -> None:
        design = compute.architecture.integrated_rack
        assert design is not None
        nodes, leaves = len(design.nodes), len(design.oob_leaves)
        part_units = [unit for part in design.parts for unit in part.positions]
        for number, members in groupby(
            positions.nodes[compute.number], key=lambda node: node.number // nodes
        ):
            trays, own = list(members), oob[number * leaves : (number + 1) * leaves]
            filling = self._next_rack(RowOfRacks(trays[0].pod, trays[0].unit))
            for device, unit in (
                *zip(trays, design.nodes, strict=False),
                *zip(positions.rack_parts[compute.number][number], part_units, strict=True),
                *zip(own, design.oob_leaves, strict=True),
            ):
                filling.put(device, unit)
            if number == 0:
                self._require_whole_rack(filling)

    def _require_whole_rack(self, filling: Filling) -> None:
        totals = {
            "height_u": filling.taken.bit_length() - 1,
            "power_kw": round(filling.power_kw, 6),
            "weight_kg": round(filling.weight_kg, 6),
        }
        for limit, total in totals.items():
            if total > getattr(filling.rack.budget, limit):
                raise self._over_budget(filling, "the rack as delivered", limit, total)

    def _over_budget(self, filling: Filling, what: str, limit: str, need: float) -> InputError:
        site, most = self._spec.site, getattr(filling.rack.budget, limit)
        cause = f"a rack may take {most:g} {_UNITS[limit]}, and {what} takes {need:g}"
        if not filling.row.unit:
            return site.error(("racks", limit), cause, f"Raise it to {need:g} or more.")
        compute, _ = self._units[filling.row.unit]
        racks, own = compute.settings.racks, (*compute.key, "racks")
        key = (*own, limit) if getattr(racks, limit) else ("racks", limit)
        key = (*own, "compute", limit) if getattr(racks.compute, limit) else key
        setting = (
            f"`racks.{limit}` of the group {compute.name}"
            if compute.key
            else f"`racks.compute.{limit}`"
        )
        return site.error(key, cause, f"Set {setting} to {need:g} or more.")


def racked(
    positions: Positions, fillings: Sequence[Filling], uplinks: Iterable[Cable]
) -> tuple[list[Device], list[Rack]]:
    where = {device: (f.rack.name, unit) for f in fillings for device, unit in f.places.items()}
    cabled: dict[str, dict[str, Port]] = defaultdict(dict)
    for cable in uplinks:
        cabled[cable.b_device][cable.b_port] = Port(cable.network, cable.gbps)
    devices = [_device(position, *where[position]) for position in positions]
    for index in range(len(devices) - len(positions.edges), len(devices)):
        # The lock may name a router's ports.
        edge = devices[index]
        if not cabled[edge.name].keys() <= edge.ports.keys():
            own = {port: edge.ports[port] for port in edge.management}
            devices[index] = edge._replace(ports=cabled[edge.name] | own)
    racks = (filling.rack for filling in fillings if filling.places)
    return devices, [rack._replace(number=number) for number, rack in enumerate(racks, 1)]


def _device(position: Position, rack: str, rack_unit: int) -> Device:
    compute = position.compute.name if position.compute else ""
    is_member = position.role is Role.NODE or (position.fabric and position.fabric.plane)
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
        group=position.group.name if position.group else compute * bool(is_member),
        admin=bool(position.group and position.group.admin),
        id=position.id,
        number=position.number + 1 if position.group else 0,
        compute=compute,
    )
