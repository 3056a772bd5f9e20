"""Each device as a cable meets it: where it is, and the cage behind each of its ports."""

from aifactory_iac.catalog import ServerModel, SwitchModel
from aifactory_iac.catalog.ports import rail_port
from aifactory_iac.common.networks import Network
from aifactory_iac.plan import Device, FullSize
from aifactory_iac.planner.optics.parts import Cage, PartsList

_MM_PER_UNIT = 44.45
_PLINTH_MM = 100
_FLAT_OSFP = "OSFP-flat"
_CONNECTORS = ((10, "RJ45"), (25, "SFP28"), (100, "QSFP28"), (400, "QSFP112"))
"""Of an adapter that names none, up to each speed."""

# Plain tuples, which unpack faster than named ones.
Seat = tuple[int, Cage, int]
"""A port's cage as a number in its device, that cage's kind, and the port's lane in it."""


class Panel(dict[tuple[str, int], Seat]):
    """The seats of like devices, by port and speed."""

    def __init__(self, parts_list: PartsList, device: Device) -> None:
        chassis = device.chassis
        self._parts_list, self._chassis, self._ports = parts_list, chassis, device.ports
        front = chassis.cage_count if isinstance(chassis, SwitchModel) else 0
        self._fixed = {port: number for number, port in enumerate(device.ports, front + 1)}
        self.size = front + len(device.ports) + 1

    def __missing__(self, key: tuple[str, int]) -> Seat:
        seat = self[key] = self._front(*key) or self._rail(*key) or self._alone(*key)
        return seat

    def _front(self, port: str, gbps: int) -> Seat | None:
        switch = self._chassis
        if not isinstance(switch, SwitchModel) or not (place := switch.front_port(port)):
            return None
        if not (run := switch.run_of(place.cage)):
            return None
        cage = self._parts_list.cage(
            run.connector, gbps, run.splits.get(gbps, 1), switch.is_infiniband
        )
        return place.cage, cage, place.lane or 0

    def _rail(self, name: str, gbps: int) -> Seat | None:
        adapters = self._chassis.east_west if isinstance(self._chassis, ServerModel) else None
        if not adapters or not (port := self._ports[name]).rail:
            return None
        together, lane = adapters.adapters_per_cage, (port.plane - 1) % adapters.split
        links, place = adapters.split * together, (port.rail - 1) % together
        connector = adapters.connector or _usual_connector(links * gbps)
        cage = self._parts_list.cage(connector, gbps, links, port.is_infiniband)
        first = self._fixed[rail_port(port.rail - place, port.plane - lane)]
        return first, cage, place * adapters.split + lane

    def _alone(self, name: str, gbps: int) -> Seat:
        port, chassis = self._ports[name], self._chassis
        connector = _FLAT_OSFP if port.network is Network.EAST_WEST else None
        if isinstance(chassis, ServerModel) and port.network is not Network.OOB:
            is_storage = port.network is Network.STORAGE
            connector = ((is_storage and chassis.storage) or chassis.north_south).connector
        connector = connector or _usual_connector(gbps)
        return self._fixed[name], self._parts_list.cage(connector, gbps, 1, port.is_infiniband), 0


Mount = tuple[Panel, int, str, int, int, int, int]
"""A device's panel, the number in the site that its cages count from, and its rack. Then, in
millimetres: the rack's x and y, the device's height, and the way from there to the tray."""


def mounts_of(
    full_size: FullSize, parts_list: PartsList, tray_m: float
) -> tuple[dict[str, Mount], int]:
    """By device, and the number of cages in all."""
    spots = {r.name: (r.name, round(r.x_m * 1000), round(r.y_m * 1000)) for r in full_size.racks}
    tray = round(tray_m * 1000)
    panels: dict[tuple[int, int], Panel] = {}
    mounts, cages = {}, 0
    for device in full_size.devices:
        likeness = id(device.chassis), id(device.ports)
        if (panel := panels.get(likeness)) is None:
            panel = panels[likeness] = Panel(parts_list, device)
        height = _PLINTH_MM + round((device.rack_unit - 1) * _MM_PER_UNIT)
        mounts[device.name] = (panel, cages, *spots[device.rack], height, abs(tray - height))
        cages += panel.size
    return mounts, cages


def _usual_connector(gbps: int) -> str:
    return next((connector for most, connector in _CONNECTORS if gbps <= most), _FLAT_OSFP)
