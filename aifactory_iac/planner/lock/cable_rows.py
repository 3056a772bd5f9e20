"""The lock's cables under the plan's names, each the right way round."""

from collections.abc import Iterator, Mapping

from aifactory_iac.common.networks import TIERS, Role
from aifactory_iac.plan import Network
from aifactory_iac.planner.lock.holding import Holding
from aifactory_iac.planner.positions import Position
from aifactory_iac.site import Site
from aifactory_iac.site.lock.rows import CableRow

End = tuple[str, str]
CableRows = dict[End, CableRow]
"""By end `a`. A `b_device` of GONE is one that the site no longer has."""

GONE = "?"


def cable_rows(held: Holding, devices: Mapping[str, Position]) -> CableRows:
    names, rows = held.devices, CableRows()
    heights = {name: _height(device) for name, device in devices.items()}
    # As end `b`, these ports give away a row that is the wrong way round.
    own_ports = {port for device in devices.values() for port in device.management}
    for row in held.lock.cables:
        line, (a, a_port, b, b_port) = row.line, row.ends
        try:
            a, b = names[a], b and (names[b] or GONE)
        except KeyError as error:
            raise names.unknown(line, error.args[0]) from None
        if not a:
            continue
        if (
            b_port
            and (b_port in own_ports or heights[a] > heights.get(b, heights[a]))
            and b in heights
        ):
            a, a_port, b, b_port = _turned(devices[a], a_port, devices[b], b_port, heights)
        if not a_port.islower():
            a_port = _spelt(devices[a], a_port)
        if a != row.a_device or b != row.b_device or a_port is not row.a_port:
            row = CableRow(line, a, a_port, b, b_port, row.gbps)
        other = rows.setdefault((a, a_port), row)
        if other is not row and other._replace(line=line) != row:
            raise held.lock.clash(line, other.line, f"a cable in {a}:{a_port}")
    return rows


def _height(device: Position) -> float:
    """Of two switches of a tier, the first is the lower."""
    if device.fabric is None:
        return len(TIERS) + 3 if device.role is Role.EDGE else 0
    is_oob_leaf = (device.fabric.network, device.role) == (Network.OOB, Role.LEAF)
    return (2 if is_oob_leaf else 3 + TIERS.index(device.role)) - 1 / (device.number + 1)


def _turned(
    a: Position, a_port: str, b: Position, b_port: str, heights: Mapping[str, float]
) -> tuple[str, str, str, str]:
    """A management port is end `a`, and otherwise the one nearer the servers is."""
    is_right = a_port.lower() in a.management or (
        b_port.lower() not in b.management and heights[a.name] <= heights[b.name]
    )
    return (a.name, a_port, b.name, b_port) if is_right else (b.name, b_port, a.name, a_port)


def _spelt(device: Position, port: str) -> str:
    is_mlnx_os = port.lower().startswith("ib1/") and device.fabric
    return port.upper() if is_mlnx_os else port.lower()


def spare_ports(held: Holding, site: Site) -> Iterator[tuple[str, str, str]]:
    """The switch, the planned port and the spare one, for each of a site file's `ports`."""
    for key, spare in site.ports.items():
        switch, _, planned = (part.strip() for part in key.partition(":"))
        if name := held.devices.spellings.get(switch.lower()):
            yield name, planned, spare.strip()


def as_planned(held: Holding, rows: CableRows, site: Site) -> CableRows:
    """With the links that `ports` had moved when the site was locked back in their places."""
    moved = {(name, spare.lower()): port for name, port, spare in spare_ports(held, site)}
    if not moved:
        return rows
    planned = {}
    for row in rows.values():
        a_port = moved.get((row.a_device, row.a_port.lower()), row.a_port)
        b_port = moved.get((row.b_device, row.b_port.lower()), row.b_port)
        planned[row.a_device, a_port] = row._replace(a_port=a_port, b_port=b_port)
    return planned
