"""The switches, adapters and links in `ibnetdiscover` output."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from aifactory_iac.common.errors import InputError, quoted
from aifactory_iac.readers.text import decoded, read_bytes, without_terminal_codes

MAX_BYTES = 200_000_000

_SAVE = "Run plain `ibnetdiscover > FILE` on a host of the fabric, and copy the whole file."
_ID = r'"([SHR]-[0-9a-f]{16})"'
_PORT = r"\[(\d{1,3})\](?:\[ext \d+\])?(?:\(([0-9a-f]{1,16})\))?"
_FLAGS = re.IGNORECASE | re.ASCII
# A terminal's log may have lost the tabs, so no space is required anywhere.
_RECORD = re.compile(
    r'(?:Switch|Ca|Rt)(?:\s*\d+\s*(?:"|$)|\t)|.*?\d\s*"[SHR]-[0-9a-f]{16}"', _FLAGS
)
_HEADER = re.compile(rf'(?:Switch|Ca|Rt)\s*\d+\s*{_ID}\s*(?:#\s*"(.*)"|$)', _FLAGS)
_LINK = re.compile(rf'{_PORT}\s*{_ID}{_PORT}[^"]*(?:"(.*)"([^"]*))?$', _FLAGS)
_PORT_LINE = re.compile(r'\[\d{1,3}(?:\]|$)|\[$|.*?"[SHR]-[0-9a-f]{16}"\[', _FLAGS)
_RUN = re.compile(r"#\s*Topology file", _FLAGS)
_SYSTEM = re.compile(r"sysimgguid=0x([0-9a-f]{1,16})", _FLAGS)
# Each of a Q3400's four chips carries one plane of every port.
_PLANE = re.compile(r":Q34\w*/U\d$", _FLAGS)
_RATE = re.compile(r"\b(\d{1,2})x([A-Z]DR(?:10)?)\b", re.ASCII)
_GBPS_A_LANE = {"SDR": 2.5, "DDR": 5, "QDR": 10, "FDR10": 10, "FDR": 14}
_GBPS_A_LANE |= {"EDR": 25, "HDR": 50, "NDR": 100, "XDR": 200}
# What firmware and fresh systems call themselves.
_NO_NAME = re.compile(
    r"$|MT\d+ |(Mellanox|Quantum|SwitchIB)\d*( |$)|.*Mellanox Tech|(localhost|ubuntu)\b(?!-)",
    _FLAGS,
)


class Rate(NamedTuple):
    gbps: float
    """0 if the output does not say."""
    name: str
    planes: int = 1
    """Of a cable to a Q3400, those that are up. `gbps` is their sum."""

    def __str__(self) -> str:
        return self.name if self.planes == 1 else f"{self.planes} planes of {self.name or '?'}"


class Link(NamedTuple):
    peer: "Node"
    port: int
    port_guid: int
    """An adapter's, or else 0."""
    rate: Rate


@dataclass(eq=False, slots=True)
class Node:
    guid: int
    is_switch: bool
    description: str = ""
    links: dict[int, Link] = field(default_factory=dict, repr=False)
    """A switch's, by port number."""
    system_guid: int = 0
    plane_guids: tuple[int, ...] = ()
    """Of a Q3400, those of the chips that it stands for."""

    @property
    def guids(self) -> tuple[int, ...]:
        """Each that a subnet manager knows it by."""
        return self.plane_guids or (self.guid,)

    @property
    def name(self) -> str:
        """A managed switch describes itself as MF0;NAME:MODEL/U1, an adapter as HOST ADAPTER."""
        if self.is_switch:
            return self.description.removeprefix("MF0;").partition(":")[0].strip()
        return self.description.partition(" ")[0]

    @property
    def chip(self) -> str:
        """Its place in its chassis. A director's line and spine chips are L05/U1 and S01/U1."""
        return self.description.partition(":")[2].partition("/")[2]

    @property
    def adapter(self) -> str:
        return self.description.partition(" ")[2]

    @property
    def is_named(self) -> bool:
        return not _NO_NAME.match(self.description)

    @property
    def is_inside_switch(self) -> bool:
        """SHARP's aggregation node and a chip's router are on ports with no cage."""
        is_part = "Aggregation Node" in self.description or self.description.endswith("/RT")
        return is_part and not self.is_switch


def read_switches(file: Path, *, whole: bool = True) -> list[Node]:
    """Unless the file must be `whole`, what cannot be read is left out."""
    return switches_in(decoded(read_bytes(file, MAX_BYTES)), file, whole=whole)


def switches_in(output: str, file: Path, *, whole: bool) -> list[Node]:
    text = without_terminal_codes(output).replace("\xa0", " ")
    runs = [_Reader()]
    for number, line in enumerate(map(str.strip, io.StringIO(text, newline=None)), 1):
        if _RUN.match(line):
            runs.append(_Reader())
        elif not runs[-1].take(line, number):
            runs[-1].damaged = runs[-1].damaged or (number, line)
    switches: dict[int, Node] = {}
    # A log may hold several runs. Of those that reach one fabric, the last counts.
    for run in reversed(runs):
        own = {node.guid: node for node in run.recorded if node.is_switch}
        if own.keys().isdisjoint(switches):
            if whole:
                _require_whole(run, file, ends_cleanly=run is not runs[-1] or text.endswith("\n"))
            switches = own | switches
    if not switches:
        raise InputError("it lists no InfiniBand switch", _SAVE, file=file, line=1)
    return _with_planes_joined(list(switches.values()))


def _with_planes_joined(nodes: list[Node]) -> list[Node]:
    """A Q3400's first chip comes to stand for all four, and one link for a cable's four."""
    groups = list(_chips_of_each_switch(nodes))
    whole = {chip: chips[0] for chips in groups for chip in chips}
    if not whole:
        return nodes
    for chips in groups:
        planes: dict[int, list[Link]] = defaultdict(list)
        for chip in chips:
            for port, link in chip.links.items():
                if link.peer not in chips:
                    planes[port].append(link)
        chips[0].plane_guids = tuple(chip.guid for chip in chips)
        chips[0].links = {port: _as_one(links) for port, links in planes.items()}
    switches = [node for node in nodes if whole.get(node, node) is node]
    for switch in switches:
        for port, link in switch.links.items():
            if link.peer in whole:
                switch.links[port] = link._replace(peer=whole[link.peer])
    return switches


def _chips_of_each_switch(nodes: list[Node]) -> Iterator[list[Node]]:
    by_name = defaultdict(list)
    for node in sorted((n for n in nodes if _PLANE.search(n.description)), key=lambda n: n.chip):
        by_name[node.name].append(node)
    for chips in by_name.values():
        # New switches all bear the factory's name.
        is_shared = len({chip.chip for chip in chips}) < len(chips)
        by_system = defaultdict(list)
        for chip in chips:
            by_system[is_shared and (chip.system_guid or chip.guid)].append(chip)
        yield from by_system.values()


def _as_one(planes: list[Link]) -> Link:
    slowest = min(link.rate for link in planes)
    gbps = sum(link.rate.gbps for link in planes)
    return planes[0]._replace(rate=Rate(gbps, slowest.name, len(planes)))


def _require_whole(run: "_Reader", file: Path, *, ends_cleanly: bool) -> None:
    if run.damaged:
        number, line = run.damaged
        cause = f"{quoted(line)} is damaged, wrapped, or the output of another option"
        raise InputError(cause, _SAVE, file=file, line=number)
    if lost := run.first_lost(ends_cleanly=ends_cleanly):
        cause = "the file is cut short: the far end of this link is not in it"
        raise InputError(cause, _SAVE, file=file, line=lost)


class _Reader:
    def __init__(self) -> None:
        self.recorded: dict[Node, None] = {}
        self.damaged: tuple[int, str] | None = None
        """The first line that cannot be read, after its number."""
        self._nodes: dict[str, Node] = {}
        self._mentioned_at: dict[Node, int] = {}
        self._current: Node | None = None
        self._system_guid = 0

    def take(self, line: str, number: int) -> bool:
        """False for a line that starts as a record's does, and goes on otherwise."""
        if _PORT_LINE.match(line):
            return self._take_link(line, number)
        if system := _SYSTEM.match(line):
            self._system_guid = int(system[1], 16)
            return True
        if not _RECORD.match(line):
            return True
        self._current = None
        if header := _HEADER.match(line):
            self._current = node = self._node(header[1])
            node.description = (header[2] or "").strip()
            node.system_guid, self._system_guid = self._system_guid, 0
            node.links.clear()
            self.recorded[node] = None
        return bool(header)

    def first_lost(self, *, ends_cleanly: bool) -> int | None:
        """The adapters come last, and a switch's lines mostly tell all that theirs do."""
        is_past_switches = ends_cleanly and not all(node.is_switch for node in self.recorded)
        for node, line in self._mentioned_at.items():
            is_told = is_past_switches and not node.is_switch and node.description
            if node not in self.recorded and not is_told:
                return line
        return None

    def _take_link(self, line: str, number: int) -> bool:
        if not (self._current and (link := _LINK.match(line))):
            return False
        if self._current.is_switch:
            own, _, peer_id, port, guid, description, rest = link.groups("")
            peer = self._node(peer_id)
            peer.description = peer.description or description.strip()
            self._mentioned_at.setdefault(peer, number)
            rate = _rate(*found.groups()) if (found := _RATE.search(rest)) else Rate(0, "")
            self._current.links[int(own)] = Link(peer, int(port), int(guid or "0", 16), rate)
        return True

    def _node(self, id_: str) -> Node:
        if (id_ := id_.lower()) not in self._nodes:
            self._nodes[id_] = Node(int(id_[2:], 16), is_switch=id_[0] == "s")
        return self._nodes[id_]


@cache
def _rate(lanes: str, speed: str) -> Rate:
    return Rate(int(lanes) * _GBPS_A_LANE.get(speed, 0), f"{lanes}x{speed}")


@dataclass(frozen=True, slots=True)
class Discovered:
    """GUIDs, by the switch's name in lower case."""

    switches: dict[str, int] = field(default_factory=dict)
    planes: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """Those of a Q3400's four chips."""
    adapters: dict[tuple[str, int], int] = field(default_factory=dict)
    """The GUID of the adapter port behind each switch port."""

    def add(self, file: Path) -> None:
        for switch in read_switches(file, whole=False):
            name = switch.name.lower()
            self.switches[name], self.planes[name] = switch.guid, switch.plane_guids
            for number, link in switch.links.items():
                if link.port_guid and not link.peer.is_switch:
                    self.adapters[name, number] = link.port_guid

    def renamed(self, former_names: Mapping[str, Iterable[str]]) -> "Discovered":
        """A dump may be older than a rename."""
        if not self.switches:
            return self
        now = {old.lower(): name.lower() for name, own in former_names.items() for old in own}
        return Discovered(
            {now.get(name, name): guid for name, guid in self.switches.items()},
            {now.get(name, name): guids for name, guids in self.planes.items()},
            {(now.get(name, name), port): guid for (name, port), guid in self.adapters.items()},
        )
