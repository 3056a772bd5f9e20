"""The parts of a work order that interrupt something that runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from aifactory_iac.review.rows import Row
from aifactory_iac.review.wording import counted
from aifactory_iac.review.work_order.changes import Changes
from aifactory_iac.review.work_order.switches import SwitchChange


@dataclass(frozen=True)
class Disruption:
    kind: str
    message: str
    devices: list[str]


def disruptions(
    devices: Changes, cables: Changes, addresses: Changes, switches: Sequence[SwitchChange]
) -> Iterator[Disruption]:
    leaving = [row["name"] for row in devices.removed]
    gone = set(leaving)
    moved = _changed_in(devices, "rack", "rack_unit")
    replaced, renumbered = _changed_in(devices, "model"), _changed_in(devices, "asn")
    unplugged = _holders([*cables.changed, *cables.removed], "a_device", gone)
    readdressed = _holders([*addresses.changed, *addresses.removed], "device", gone)
    reconfigured = [switch.name for switch in switches if switch.disruptive]
    upgraded = [switch.name for switch in switches if switch.release]
    for kind, action, noun, names in (
        ("removed", "Taking {} out of service", "device", leaving),
        ("moved", "Powering off {} to move in or between racks", "device", moved),
        ("replaced", "Replacing {} with another model", "device", replaced),
        ("unplugged", "Unplugging live links of {}", "device", unplugged),
        ("readdressed", "Changing or removing addresses of {}", "device", readdressed),
        ("renumbered", "Resetting BGP on {} for another AS number", "switch", renumbered),
        ("reconfigured", "Changing forwarding settings in use on {}", "switch", reconfigured),
        ("upgraded", "Rebooting {} into another release", "switch", upgraded),
    ):
        if names:
            yield Disruption(kind, action.format(counted(len(names), noun)), names)


def _changed_in(devices: Changes, *columns: str) -> list[str]:
    return [row["name"] for row in devices.changed if row["was"].keys() & columns]


def _holders(rows: Sequence[Row], column: str, gone: set[str]) -> list[str]:
    return list(dict.fromkeys(row[column] for row in rows if row[column] not in gone))
