"""Cables, the devices at their ends, and a switch's ports, handed out a whole cage at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.catalog.ports import port_names
from aifactory_iac.plan import Cable, Network
from aifactory_iac.planner.positions import Position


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

    def replaced(self, now: Callable[[Cable], Cable | None], cables: list[Cable]) -> "Wiring":
        """With other cables. `now` gives what has become of one, or None if it is left out."""
        bonds = ((bond, tuple(filter(None, map(now, bond.links)))) for bond in self.bonds)
        return Wiring(
            cables=cables,
            rails=[RailLink(node, own) for node, cable in self.rails if (own := now(cable))],
            managers=[RailLink(ufm, own) for ufm, cable in self.managers if (own := now(cable))],
            bonds=[b._replace(links=own) for b, own in bonds if len(own) == len(b.links)],
            uplinks=[Uplink(edge, n, own) for edge, n, c in self.uplinks if (own := now(c))],
            management=[ManagementLink(d, own) for d, c in self.management if (own := now(c))],
        )

    def leaf_of(self, device: str, port: str) -> str:
        """The OOB leaf of a management port."""
        cables = (cable for _, cable in reversed(self.management))
        return next(c.b_device for c in cables if c.a_device == device and c.a_port == port)


class NoFreeCageError(Exception):
    """Sizing counts the cages of every link but the tracking links."""

    def __init__(self, model: SwitchModel, gbps: int) -> None:
        super().__init__(f"the {model.model} has no free {gbps}G port")


class Faceplate:
    def __init__(self, model: SwitchModel) -> None:
        self._model = model
        self._free: list[range] = []
        first = 1
        for run in model.cages:
            self._free.append(range(first, first + run.count))
            first += run.count

    def take(self, ports: int, gbps: int, *, from_top: bool = False) -> list[str]:
        """Ports from the lowest free cages or, counting down, from the highest."""
        if (run := self._model.cages_for(gbps)) is None:
            raise NoFreeCageError(self._model, gbps)
        which = self._model.cages.index(run)
        free, span, needed = self._free[which], run.span(gbps), run.needed(ports, gbps)
        if span == 2:
            # A double split starts on an odd cage and ends on an even one.
            free = (
                free[: len(free) - (free.stop - 1) % 2] if from_top else free[1 - free.start % 2 :]
            )
        if needed > len(free):
            raise NoFreeCageError(self._model, gbps)
        if from_top:
            self._free[which], cages = free[: len(free) - needed], free[len(free) - needed :]
            cages = cages[::span][::-1]
        else:
            self._free[which], cages = free[needed:], free[:needed:span]
        split, system = run.splits[gbps], self._model.system
        return [port for cage in cages for port in port_names(cage, split, system)][:ports]
