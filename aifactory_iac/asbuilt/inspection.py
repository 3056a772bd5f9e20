"""The shape of an InfiniBand fabric, from its links alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from aifactory_iac.site.ibnetdiscover import Node, read_switches

_T = TypeVar("_T", int, float)
_ROLES = ("leaf", "spine", "core")


@dataclass(frozen=True)
class Tier:
    role: str
    switches: list[str]
    usual_uplinks: int


@dataclass(frozen=True)
class Rail:
    rail: int
    adapter_names: list[str]
    adapters: int
    leaves: list[str]


@dataclass(frozen=True)
class Uneven:
    switch: str
    uplinks: int
    usual: int
    links_to: dict[str, int]
    """The switches above to which it has another number of links than is usual."""
    usual_each: int


@dataclass(frozen=True)
class Spot:
    """A switch's port, and what is on it."""

    switch: str
    port: int
    peer: str
    guid: str
    rate: str


@dataclass(frozen=True)
class Inspection:
    hosts: int
    adapters: int
    tiers: list[Tier]
    rails: list[Rail]
    uneven_uplinks: list[Uneven]
    off_rail: list[Spot]
    slow_links: list[Spot]
    unnamed_adapters: list[Spot]


def inspect(file: Path) -> Inspection:
    fabric = _Fabric(read_switches(file))
    tiers, rails = fabric.tiers(), fabric.rails()
    adapters = [(s, port, peer) for s, own in fabric.adapters.items() for port, peer in own.items()]
    served = {
        leaf: _rails_of(map(rails.get, own.values())) for leaf, own in fabric.adapters.items()
    }
    return Inspection(
        hosts=len({peer.name for *_, peer in adapters if peer.is_named}),
        adapters=len(adapters),
        tiers=[
            Tier(
                _ROLES[index] if index < len(_ROLES) else f"tier {index + 1} switch",
                sorted(map(_title, tier)),
                _usual(fabric.links(switch, above).total() for switch in tier),
            )
            for index, (tier, above) in enumerate(_with_above(tiers))
        ],
        rails=[
            Rail(
                rail,
                sorted({peer.adapter for peer, own in rails.items() if own == rail}),
                sum(own == rail for own in rails.values()),
                sorted(_title(leaf) for leaf, own in served.items() if rail in own),
            )
            for rail in sorted(set(rails.values()))
        ],
        uneven_uplinks=[odd for pair in _with_above(tiers) for odd in fabric.uneven(*pair)],
        off_rail=[
            _spot(switch, port)
            for switch, port, peer in adapters
            if peer in rails and rails[peer] not in served[switch]
        ],
        slow_links=list(fabric.slow_links()),
        unnamed_adapters=[_spot(s, port) for s, port, peer in adapters if not peer.is_named],
    )


class _Fabric:
    def __init__(self, switches: Iterable[Node]) -> None:
        self._switches = sorted(switches, key=_title)
        self._peers = {
            s: Counter(link.peer for link in s.links.values() if link.peer.is_switch)
            for s in self._switches
        }
        self.adapters = {
            switch: {
                port: peer
                for port, (peer, *_) in sorted(switch.links.items())
                if not (peer.is_switch or peer.is_inside_switch)
            }
            for switch in self._switches
        }

    def links(self, switch: Node, to: set[Node]) -> Counter[Node]:
        return Counter({peer: n for peer, n in self._peers[switch].items() if peer in to})

    def tiers(self) -> list[set[Node]]:
        tiers, left = [self._leaves()], set(self._switches)
        while left := left - tiers[-1]:
            tiers.append({s for s in left if self.links(s, tiers[-1])} or left)
        return tiers

    def rails(self) -> dict[Node, int]:
        """An adapter's rail is its place among those of a host that has them all."""
        hosts: dict[str, set[Node]] = defaultdict(set)
        for own in self.adapters.values():
            for peer in own.values():
                if peer.is_named and peer.adapter:
                    hosts[peer.name].add(peer)
        full = _usual(map(len, hosts.values()))
        places: dict[str, list[int]] = defaultdict(list)
        for adapters in hosts.values():
            if len(adapters) == full > 1:
                for place, name in enumerate(
                    sorted((a.adapter for a in adapters), key=_natural), 1
                ):
                    places[name].append(place)
        rail_of = {name: _usual(found) for name, found in places.items()}
        # A host with few adapters is a manager or a storage server, and on no rail.
        nodes = (adapters for adapters in hosts.values() if len(adapters) * 2 > full)
        return {a: rail_of[a.adapter] for own in nodes for a in own if a.adapter in rail_of}

    def uneven(self, tier: set[Node], above: set[Node]) -> Iterator[Uneven]:
        uplinks = {s: self.links(s, above) for s in self._switches if s in tier}
        usual = _usual(own.total() for own in uplinks.values())
        each = _usual(count for own in uplinks.values() for count in own.values())
        whole = {frozenset(own) for own in uplinks.values() if own.total() == usual}
        for switch, own in uplinks.items():
            if (
                own.total() != usual
                or max(own.values(), default=0) > min(own.values(), default=0) + 1
            ):
                # In three tiers, each pod has spines of its own.
                due = max(whole, key=lambda peers: (len(peers & own.keys()), len(peers)))
                odd = {_title(peer): own[peer] for peer in due | own.keys() if own[peer] != each}
                yield Uneven(_title(switch), own.total(), usual, dict(sorted(odd.items())), each)

    def slow_links(self) -> Iterator[Spot]:
        links = [(s, port, link) for s in self._switches for port, link in sorted(s.links.items())]
        usual, told = _usual(link.rate.gbps for *_, link in links), set()
        for switch, port, link in links:
            is_slow = 0 < link.rate.gbps < usual and not link.peer.is_inside_switch
            if is_slow and (switch, port) not in told:
                told.add((link.peer, link.port))
                yield _spot(switch, port)

    def _leaves(self) -> set[Node]:
        """A spine may hold a manager's adapter, and a leaf's hosts may all be off."""
        leaves: set[Node] = set()
        for switch in sorted(self._switches, key=lambda s: -len(self.adapters[s])):
            if self.adapters[switch] and len(self.links(switch, leaves)) < 2:
                leaves.add(switch)
        patterns = {frozenset(self._peers[leaf]) for leaf in leaves}
        for switch in self._switches:
            own = self._peers[switch].keys()
            if any(own <= peers and len(own) * 2 > len(peers) for peers in patterns):
                leaves.add(switch)
        return leaves or set(self._switches)


def _with_above(tiers: Sequence[set[Node]]) -> Iterator[tuple[set[Node], set[Node]]]:
    return zip(tiers, [*tiers[1:], set()], strict=True)


def _rails_of(rails: Iterable[int | None]) -> set[int]:
    """A leaf may serve several rails, but then about evenly."""
    counts = Counter(filter(None, rails))
    return {rail for rail, count in counts.items() if count * 2 > max(counts.values())}


def _usual(values: Iterable[_T]) -> _T:
    """The commonest; of two, the larger."""
    counts = Counter(values)
    return max(counts, key=lambda value: (counts[value], value), default=0)


def _natural(name: str) -> list[str]:
    return [part.zfill(9) for part in re.split(r"(\d+)", name)]


def _title(switch: Node) -> str:
    return switch.name if switch.is_named else f"0x{switch.guid:016x}"


def _spot(switch: Node, port: int) -> Spot:
    peer, _, guid, rate = switch.links[port]
    title = _title(peer) if peer.is_switch else peer.description
    return Spot(_title(switch), port, title, f"0x{guid or peer.guid:016x}", rate.name)
