"""Choosing among the catalog's parts."""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from aifactory_iac.catalog import Cord, DirectAttach, Parts, Transceiver
from aifactory_iac.catalog.parts import at_length
from aifactory_iac.plan.cabling import Medium, Part

_COPPER_PORT = "RJ45"
_ASSUMED_REACH_M = 500
"""Of a transceiver that the catalog lacks."""
_TWISTED_PAIR_REACH_M = 100
_PINNED_M = 1
_UNLISTED = "not in the parts catalog"


class Optic(NamedTuple):
    """A transceiver, as one kind of cage uses it."""

    part: Part | None
    medium: Medium
    reach_m: int
    connector: str
    legs: int = 1
    """The links that share one of its sockets."""
    fibres: int = 1
    """The sockets that one link takes."""


@dataclass(frozen=True, slots=True, eq=False)
class Cage:
    """A kind of cage, split into `links` ports of one speed, and what fits into it."""

    connector: str
    gbps: int
    links: int
    optics: tuple[Optic, ...]
    multimode_m: int
    """How far it reaches on multimode fibre; 0 if it takes none."""
    reach_m: int
    shares_to_m: float
    """Up to this length, one cable may carry several of its links."""
    legs: int
    """The links that share a socket; 1 unless all its transceivers agree."""

    def optic(self, medium: Medium, metres: int) -> Optic:
        """The first that reaches so far, or else the one that comes nearest."""
        optics = [optic for optic in self.optics if optic.medium is medium] or self.optics
        farthest = max(optics, key=lambda optic: optic.reach_m)
        return next((optic for optic in optics if optic.reach_m >= metres), farthest)


class Cut(NamedTuple):
    """A cable of one length. Its fields are those of a `Run`, in the same order."""

    part: Part
    length_m: int
    connector: str
    polarity: str


class PartsList:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._cages: dict[tuple[str, int, int, bool], Cage] = {}

    def cage(self, connector: str, gbps: int, links: int, infiniband: bool) -> Cage:
        key = connector, gbps, links, infiniband
        if key not in self._cages:
            optics = self._optics(*key)
            copper = (d.lengths_m[-1] for d in self._direct(connector, gbps, links).values())
            self._cages[key] = Cage(
                connector,
                gbps,
                links,
                optics,
                multimode_m=_farthest(optics, Medium.MULTIMODE),
                reach_m=max(optic.reach_m for optic in optics),
                shares_to_m=(
                    float("inf") if any(o.legs > 1 for o in optics) else max(copper, default=0)
                ),
                legs=optics[0].legs if len({optic.legs for optic in optics}) == 1 else 1,
            )
        return self._cages[key]

    def cord(self, medium: Medium, connector: str, legs: int, metres: int, reach_m: int) -> Cut:
        """The shortest in stock that is long enough and within reach, or else one cut to length."""
        cords = self._cords(medium, connector, legs, breakout=False)
        for name, cord in cords.items():
            for length in cord.lengths_m:
                if metres <= length <= max(metres, reach_m):
                    return _cut(name, cord, length)
        category = _category(medium, legs)
        name = f"{medium}-{category}{f'-1x{legs}' * (legs > 1)}-{metres:03}M".upper()
        description = f"{connector} {medium} {category}, {metres} m, made to length"
        polarity = next((cord.polarity for cord in cords.values()), "")
        return Cut(Part(category, name, description), metres, connector, polarity)

    def breakout(self, optic: Optic) -> Cut | None:
        """The splitter that stays at the switch, with the connector that it offers onward."""
        for name, cord in self._cords(optic.medium, optic.connector, optic.legs, True).items():
            return _cut(name, cord, cord.lengths_m[0])._replace(connector=cord.breaks_out_to or "")
        return None

    def direct_attach(self, head: Cage, far: Cage, metres: int) -> Cut | None:
        for name, cable in self._direct(head.connector, head.gbps, head.links).items():
            fits = (cable.far_cage, cable.links) == (far.connector, cable.legs * far.links)
            if fits and metres <= cable.lengths_m[-1]:
                length = next(length for length in cable.lengths_m if length >= metres)
                part = _part("copper", name, cable.description, length)
                return Cut(part, length, f"{cable.cage} to {cable.far_cage}", "")
        return None

    def active_optical(self, cage: Cage, switch: str, metres: int) -> Cut | None:
        """Between two such cages, one of them in a switch of this model."""
        for name, cable in self._parts.active_optical.items():
            fits = (cable.cage, cable.gbps, 1) == (cage.connector, cage.gbps, cage.links)
            if fits and switch in cable.switches and metres <= cable.lengths_m[-1]:
                length = next(length for length in cable.lengths_m if length >= metres)
                part = _part("fibre", name, cable.description, length)
                return Cut(part, length, f"{cable.cage} to {cable.cage}", "")
        return None

    def _direct(self, connector: str, gbps: int, links: int) -> dict[str, DirectAttach]:
        return {
            name: cable
            for name, cable in self._parts.direct_attach.items()
            if (cable.cage, cable.gbps, cable.links) == (connector, gbps, links)
        }

    def _cords(self, medium: Medium, connector: str, legs: int, breakout: bool) -> dict[str, Cord]:
        return {
            name: cord
            for name, cord in self._parts.cords.items()
            if (cord.medium, cord.connector, cord.legs) == (medium, connector, legs)
            and bool(cord.breaks_out_to) == breakout
        }

    def _optics(self, connector: str, gbps: int, links: int, infiniband: bool) -> tuple[Optic, ...]:
        if connector == _COPPER_PORT:
            return (Optic(None, Medium.TWISTED_PAIR, _TWISTED_PAIR_REACH_M, connector),)
        optics = tuple(
            _optic(name, module, links, most)
            for name, module in self._parts.transceivers.items()
            if module.cage == connector
            and (most := (module.infiniband if infiniband else module.ethernet).get(gbps, 0))
            >= links
        )
        if _farthest(optics, Medium.SINGLE_MODE):
            return optics
        description = f"{links} x {gbps}G {connector}, single-mode, {_UNLISTED}"
        part = Part("transceiver", f"{connector}-{links}x{gbps}G", description)
        reach = _farthest(optics, Medium.MULTIMODE) or _ASSUMED_REACH_M
        return (*optics, Optic(part, Medium.SINGLE_MODE, reach, "Unlisted"))


def joint_for(optic: Optic) -> tuple[Cut, Part]:
    """The short splitter and the coupler that meet the legs of a stock splitter.

    A second stock splitter would not do: neither has guide pins, and two crossovers cancel.
    """
    medium, connector, legs = optic.medium, optic.connector, optic.legs
    name = f"{medium}-splitter-1x{legs}-pinned-{_PINNED_M:03}M".upper()
    description = (
        f"{connector} {medium} 1:{legs} splitter, pinned legs, no crossover, {_PINNED_M} m"
    )
    coupler = f"{connector}-coupler".replace(" ", "-")
    return (
        Cut(Part("splitter", name, description), _PINNED_M, connector, "Type A"),
        Part("coupler", coupler, f"{connector} coupler, between the legs of two splitters"),
    )


def _optic(name: str, module: Transceiver, links: int, most: int) -> Optic:
    return Optic(
        Part("transceiver", name, module.description),
        Medium(module.medium),
        module.reach_m,
        module.connector,
        legs=ceil(links / module.sockets),
        fibres=ceil(module.sockets / most),
    )


def _farthest(optics: tuple[Optic, ...], medium: Medium) -> int:
    return max((optic.reach_m for optic in optics if optic.medium is medium), default=0)


def _category(medium: str, legs: int) -> str:
    if medium == Medium.TWISTED_PAIR:
        return "copper"
    return "splitter" if legs > 1 else "fibre"


def _cut(name: str, cord: Cord, length: int) -> Cut:
    part = _part(_category(cord.medium, cord.legs), name, cord.description, length)
    return Cut(part, length, cord.connector, cord.polarity)


def _part(category: str, name: str, description: str, length: int) -> Part:
    description = ", ".join(filter(None, (description, f"{length} m")))
    return Part(category, at_length(name, length), description)
