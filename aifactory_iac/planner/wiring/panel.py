"""A switch's front panel, a port at a time: which ports are taken, and which those exclude."""

from collections.abc import Iterator
from itertools import islice

from aifactory_iac.catalog import SwitchModel

Cages = dict[str, range]
"""By port, the cages that its split takes."""


class Faces(dict[int, Cages]):
    """A model's ports at each speed, in the order of the panel."""

    def __init__(self, model: SwitchModel) -> None:
        self.model = model

    def __missing__(self, gbps: int) -> Cages:
        ports = self[gbps] = {}
        for cage in range(1, self.model.cage_count + 1):
            run = self.model.run_of(cage)
            if run and gbps in run.splits and (run.span(gbps) == 1 or cage % 2):
                names = self.model.port_names(cage, run.splits[gbps])
                ports |= dict.fromkeys(names, range(cage, cage + run.span(gbps)))
        return ports

    def spelt(self, written: str, gbps: int) -> str:
        """The port with this name in any letter case, or nothing if it has not this speed."""
        if written in self[gbps]:
            return written
        return next((port for port in self[gbps] if port.lower() == written.lower()), "")


class Panel:
    __slots__ = ("_splits", "faces", "ports")

    def __init__(self, faces: Faces) -> None:
        self.faces = faces
        self.ports: dict[str, int] = {}
        """Those that are taken, with their speeds."""
        self._splits: dict[int, str] = {}
        """By cage, the first port that was taken in it."""

    def obstacle(self, port: str, gbps: int) -> str:
        """The port that keeps this one from taking a link, which may be itself. Empty if none."""
        if port in self.ports:
            return port
        for cage in self.faces[gbps][port]:
            if (other := self._splits.get(cage)) and self.ports[other] != gbps:
                return other
        return ""

    def take(self, port: str, gbps: int) -> None:
        self.ports[port] = gbps
        for cage in self.faces[gbps][port]:
            self._splits.setdefault(cage, port)

    def release(self, *ports: str) -> None:
        kept = [(port, gbps) for port, gbps in self.ports.items() if port not in ports]
        self.ports, self._splits = {}, {}
        for port, gbps in kept:
            self.take(port, gbps)

    def free(self, gbps: int, skipped: int = 0) -> Iterator[str]:
        """Never UFM's own."""
        ports, ufm = islice(self.faces[gbps], skipped, None), self.faces.model.ufm_cage
        kept = ufm.port if ufm else ""
        return (port for port in ports if port != kept and not self.obstacle(port, gbps))

    def why_not(self, port: str, gbps: int) -> str:
        """For a port whose obstacle is another."""
        other = self.obstacle(port, gbps)
        if self.faces[gbps][port].start == self.faces[self.ports[other]][other].start:
            return f"the cage of {port} is split for the {self.ports[other]}G of {other}"
        return f"{port} and {other} exclude each other, since one's split takes two cages"
