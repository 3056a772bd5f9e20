"""Each device as a cable meets it: where it is, and the cage behind each of its ports."""

import re
from collections.abc import Iterable
from string import digits

from aifactory_iac.catalog import ServerModel, SwitchModel
from aifactory_iac.catalog.ports import front_port
from aifactory_iac.plan import Device, Plan
from aifactory_iac.planner.floor import floor_of
from aifactory_iac.planner.optics.parts import Cage, Stock

_MM_PER_UNIT = 44.45
_PLINTH_MM = 100
_RAIL_PORT = re.compile(r"ew([0-9]+)p([0-9])")
_FLAT_OSFP = "OSFP-flat"
_CONNECTORS = ((10, "RJ45"), (25, "SFP28"), (100, "QSFP28"), (400, "QSFP112"))
"""Of an adapter that names none, up to each speed."""

# Plain tuples, which unpack faster than named ones.
Seat = tuple[int, Cage, int]
"""A port's cage as a number in its device, that cage's kind, and the port's lane in it."""


class Panel(dict[tuple[str, int], Seat]):
    """The seats of like devices, by port and speed."""

    def __init__(self, plan: Plan, stock: Stock, device: Device) -> None:
        chassis, blueprint = device.chassis, plan.blueprint
        self._stock, self._chassis = stock, chassis
        self._infiniband = {
            "ew": blueprint.rails_on_infiniband,
            "ib": True,
            "st": blueprint.storage_on_infiniband,
        }
        front = sum(run.count for run in chassis.cages) if isinstance(chassis, SwitchModel) else 0
        self._fixed = {port: number for number, port in enumerate(device.ports, front + 1)}
        self.size = front + len(device.ports) + 1

    def __missing__(self, key: tuple[str, int]) -> Seat:
        seat = self[key] = self._front(*key) or self._rail(*key) or self._alone(*key)
        return seat

    def _front(self, port: str, gbps: int) -> Seat | None:
        switch = self._chassis
        if not isinstance(switch, SwitchModel) or not (place := front_port(port, switch.system)):
            return None
        if not (run := switch.run_of(place.cage)):
            return None
        cage = self._stock.cage(run.connector, gbps, run.splits.get(gbps, 1), switch.is_infiniband)
        return place.cage, cage, place.lane or 0

    def _rail(self, port: str, gbps: int) -> Seat | None:
        adapters = self._chassis.east_west if isinstance(self._chassis, ServerModel) else None
        if not adapters or port not in self._fixed or not (name := _RAIL_PORT.fullmatch(port)):
            return None
        rail, plane, together = int(name[1]), int(name[2]), adapters.adapters_per_cage
        links, place = adapters.ports * together, (rail - 1) % together
        connector = adapters.connector or _usual_connector(links * gbps)
        cage = self._stock.cage(connector, gbps, links, self._infiniband["ew"])
        return self._fixed[f"ew{rail - place}p1"], cage, place * adapters.ports + plane - 1

    def _alone(self, port: str, gbps: int) -> Seat:
        kind, chassis = port.rstrip(digits) if gbps > 1 else "management", self._chassis
        connector = _FLAT_OSFP if kind == "ib" else None
        if isinstance(chassis, ServerModel) and kind in ("ns", "st"):
            connector = ((kind == "st" and chassis.storage) or chassis.north_south).connector
        infiniband = self._infiniband.get(kind, False)
        cage = self._stock.cage(connector or _usual_connector(gbps), gbps, 1, infiniband)
        return self._fixed.get(port, 0), cage, 0


Mount = tuple[Panel, int, str, int, int, int, int]
"""A device's panel, the number in the site that its cages count from, and its rack. Then, in
millimetres: the rack's x and y, the device's height, and the way from there to the tray."""


def mounts_of(plan: Plan, stock: Stock, devices: Iterable[Device]) -> tuple[dict[str, Mount], int]:
    """By device, and the number of cages in all."""
    spots = {
        rack: (rack, round(place.x_m * 1000), round(place.y_m * 1000))
        for rack, place in floor_of(plan).items()
    }
    tray = round(plan.site.floor.tray_height_m * 1000)
    panels: dict[tuple[int, int], Panel] = {}
    mounts, cages = {}, 0
    for device in devices:
        likeness = id(device.chassis), id(device.ports)
        if (panel := panels.get(likeness)) is None:
            panel = panels[likeness] = Panel(plan, stock, device)
        height = _PLINTH_MM + round((device.rack_unit - 1) * _MM_PER_UNIT)
        mounts[device.name] = (panel, cages, *spots[device.rack], height, abs(tray - height))
        cages += panel.size
    return mounts, cages


def _usual_connector(gbps: int) -> str:
    return next((connector for most, connector in _CONNECTORS if gbps <= most), _FLAT_OSFP)
