"""What the devices say of their ports, in the plan's names, whichever protocol told it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

from aifactory_iac.plan import Cable, Plan

End = tuple[str, str]
"""A device and its port. The port is empty where it cannot be told."""

# Two ports are not heard, nor two devices read, at one instant. Ages this close say nothing.
SECONDS_OF_DOUBT = 60
NOBODY: End = ("", "")

_SEPARATORS = re.compile(r"[:. -]")
_MAC = re.compile(r"[0-9a-f]{12}")


class PortObservation(Struct, frozen=True, gc=False):
    """What one port has at its far end."""

    device: str = ""
    """Empty unless the plan has it."""
    port: str = ""
    age: float = 0
    state: str = ""
    """The link's: `up`, `down` or `shut`, if known."""
    stranger: str = ""
    """How a neighbour that the plan lacks calls itself."""
    is_named: bool = False
    """Whether the stranger has a name of its own, and not a maker's default or only a MAC."""

    @property
    def end(self) -> End:
        return self.device, self.port

    @property
    def is_dark(self) -> bool:
        return self.state in ("down", "shut")


SILENCE = PortObservation()


class Fault(NamedTuple):
    problem: str
    detail: str


class Cabling:
    """The planned cables of one medium, by either end."""

    def __init__(self, plan: Plan, cables: Iterable[Cable]) -> None:
        self.plan, self.cables = plan, list(cables)
        ports: dict[str, dict[str, Cable]] = defaultdict(dict)
        for cable in self.cables:
            ports[cable.a_device][cable.a_port] = ports[cable.b_device][cable.b_port] = cable
        self.ports = dict(ports)

    def cable_at(self, end: End) -> Cable | None:
        return self.ports.get(end[0], {}).get(end[1])

    def far_end(self, end: End) -> End | None:
        if not (cable := self.cable_at(end)):
            return None
        a, b = ends_of(cable)
        return b if end == a else a


@dataclass
class Observations:
    cabling: Cabling
    is_infiniband: bool = False
    ports: dict[str, dict[str, PortObservation]] = field(default_factory=dict)
    """By device and port, for the devices that gave data."""
    heard_from_far_end: dict[End, PortObservation] = field(default_factory=dict)
    """By switch port, a server that hears it on a port whose name the plan lacks."""
    faults: dict[End, list[Fault]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def at(self, end: End) -> PortObservation:
        own = self.ports.get(end[0], {}).get(end[1], SILENCE)
        return own if own.device or own.is_dark else self.heard_from_far_end.get(end, own)


def ends_of(cable: Cable) -> tuple[End, End]:
    return (cable.a_device, cable.a_port), (cable.b_device, cable.b_port)


class Directory:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._names: dict[str, End] = {d.name.lower(): (d.name, "") for d in plan.devices}
        self._spellings: dict[str, End] = {}
        self._macs = {mac_in(mac): end for end, mac in plan.identities.macs.items()}
        self._guids = {guid: end for end, guid in plan.identities.guids.items()}

    def by_name(self, name: str) -> End:
        """In any case, and with any domain. A controller's name gives its port too."""
        if name not in self._spellings:
            host = name.partition(".")[0].strip().lower()
            self._spellings[name] = self._names.get(host) or self._controller(host)
        return self._spellings[name]

    def by_mac(self, text: str) -> End:
        mac = mac_in(text) if self._macs else None
        return self._macs.get(mac, NOBODY) if mac else NOBODY

    def by_guid(self, guid: int) -> End:
        return self._guids.get(guid, NOBODY)

    def _controller(self, host: str) -> End:
        """The inventory calls it DEVICE-PORT, and both may hold hyphens."""
        owner = host[:200]
        while owner := owner.rpartition("-")[0]:
            if owner in self._names:
                device, port = self._plan.device[self._names[owner][0]], host[len(owner) + 1 :]
                return (device.name, port) if port in device.ports else NOBODY
        return NOBODY


def mac_in(text: str) -> int | None:
    digits = _SEPARATORS.sub("", text.lower())
    return int(digits, 16) if _MAC.fullmatch(digits) else None
