"""Cables, and for the later steps the devices at their ends."""

from dataclasses import dataclass, field
from typing import NamedTuple

from aifactory_iac.plan import Cable
from aifactory_iac.planner.roster import Position


class RailLink(NamedTuple):
    node: Position
    cable: Cable


class Bond(NamedTuple):
    server: Position
    links: tuple[Cable, ...]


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
    bonds: list[Bond] = field(default_factory=list)
    uplinks: list[Uplink] = field(default_factory=list)
    management: list[ManagementLink] = field(default_factory=list)
