"""A link as a thing that is bought and pulled."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple, Protocol

from aifactory_iac.catalog import Parts
from aifactory_iac.common.networks import Network
from aifactory_iac.plan.records import Cable


class Medium(StrEnum):
    MULTIMODE = "multimode"
    SINGLE_MODE = "single-mode"
    TWISTED_PAIR = "twisted-pair"
    DIRECT_ATTACH = "direct-attach"
    ACTIVE_OPTICAL = "active-optical"


class Part(NamedTuple):
    category: str
    part: str
    description: str


class End(NamedTuple):
    """What sits between a port and its cable. Other links of the cage share it."""

    transceiver: Part | None = None
    breakout: Part | None = None
    coupler: Part | None = None
    """Joins this link's leg of the breakout to a leg of the far end's splitter."""


class Run(NamedTuple):
    route_m: int
    """The way from port to port, with slack."""
    medium: Medium
    cable: Part
    length_m: int
    """A stock length, unless none is long enough."""
    connector: str
    polarity: str
    a: End = End()
    b: End = End()
    quantity: int = 1
    """Cables side by side: 800G Ethernet takes two."""
    piece: tuple[str, str] | None = None
    """For a cable that carries several links, the device and the socket that they share."""
    leg: int = 0
    """Which of that cable's links this is, from 1."""

    @property
    def parts(self) -> tuple[Part, ...]:
        """From end `a` to end `b`."""
        return tuple(filter(None, (*self.a, self.cable, *reversed(self.b))))


class Use(NamedTuple):
    network: Network
    use: str
    part: Part


class TooLong(NamedTuple):
    """A link that is longer than any part for one of its cages reaches."""

    cable: Cable
    route_m: int
    connector: str
    reach_m: int


class Cabling(Protocol):
    """The planner's choice of parts. A million links take seconds, so it is made on first use."""

    def run_of(self, cable: Cable) -> Run: ...

    def too_long(self) -> Iterator[TooLong]: ...

    @property
    def parts_list(self) -> Parts: ...

    def count(self, share_of: Mapping[str, str]) -> Mapping[tuple[str, Use], int]:
        """The parts by share and use. A link is in the share of its device at end `a`."""
