"""Cables, and for the later steps the devices at their ends."""

from dataclasses import dataclass, field
from typing import NamedTuple

from aifactory_iac.plan import Cable, Network
from aifactory_iac.planner.devices import Position


class RailLink(NamedTuple):
    node: Position
    cable: Cable


class Bond(NamedTuple):
    server: Position
    links: tuple[Cable, ...]
    fabric: Network
    """Whose switches it is on. Storage links may be on north-south's."""


class Uplink(NamedTuple):
    edge: Position
    number: int
    cable: Cable


class ManagementLink(NamedTuple):
    device: Position
    cable: Cable


@dataclass(frozen=True, slots=True)
class Wiring:
    cables: list[Cable] = field(default_factory=list)
    rails: list[RailLink] = field(default_factory=list)
    managers: list[RailLink] = field(default_factory=list)
    """UFM's links, one on each of the first rails."""
    bonds: list[Bond] = field(default_factory=list)
    uplinks: list[Uplink] = field(default_factory=list)
    management: list[ManagementLink] = field(default_factory=list)

    def leaf_of(self, device: str, port: str) -> str:
        """The OOB leaf of a management port."""
        return next(
            c.b_device for _, c in self.management if c.a_device == device and c.a_port == port
        )
