"""What the devices say of their ports, in the plan's names, whichever protocol told it."""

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


class Sighting(Struct, frozen=True, gc=False):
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


SILENCE = Sighting()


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
class Survey:
    cabling: Cabling
    is_infiniband: bool = False
    sightings: dict[str, dict[str, Sighting]] = field(default_factory=dict)
    """By device and port, for the devices that gave data."""
    hearsay: dict[End, Sighting] = field(default_factory=dict)
    """By switch port, a server that hears it on a port whose name the plan lacks."""
    faults: dict[End, list[Fault]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def at(self, end: End) -> Sighting:
        own = self.sightings.get(end[0], {}).get(end[1], SILENCE)
        return own if own.device or own.is_dark else self.hearsay.get(end, own)


def ends_of(cable: Cable) -> tuple[End, End]:
    return (cable.a_device, cable.a_port), (cable.b_device, cable.b_port)
