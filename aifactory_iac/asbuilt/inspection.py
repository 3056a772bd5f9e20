"""The shape of an InfiniBand fabric, from its links alone."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from aifactory_iac.asbuilt.topology import rails_of, tiers_of
from aifactory_iac.common.networks import TIERS
from aifactory_iac.readers.ibnetdiscover import Link, Node, read_switches

_T = TypeVar("_T", int, float)
_FEWEST_OF_A_KIND = 3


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
    dark_adapters: dict[str, list[str]]
    """By host, those that its like have and that it does not show."""
    chassis: dict[str, list[str]]
    """The chips of each switch that has several, such as a director."""
    other_fabrics: list["Inspection"] = field(default_factory=list)
    """The smaller ones of a file that holds several."""


def inspect(file: Path) -> Inspection:
    fabrics = sorted(_connected(read_switches(file)), key=len, reverse=True)
    largest, *others = (_described(_Fabric(switches)) for switches in fabrics)
    return replace(largest, other_fabrics=others)


def _connected(switches: Sequence[Node]) -> Iterator[list[Node]]:
    """A link counts also where only one of its ends lists it."""
    unreached, neighbours = dict.fromkeys(switches, True), defaultdict(list)
    for switch in switches:
        for link in switch.links.values():
            neighbours[switch].append(link.peer)
            neighbours[link.peer].append(switch)
    for start in switches:
        fabric = [start] if unreached.pop(start, False) else []
        for switch in fabric:
            fabric += [peer for peer in neighbours[switch] if unreached.pop(peer, False)]
        if fabric:
            yield fabric


def _described(fabric: "_Fabric") -> Inspection:
    tiers, titles = fabric.tiers(), fabric.titles
    adapters = [(s, port, peer) for s, own in fabric.adapters.items() for port, peer in own.items()]
    rails, dark = rails_of(peer for *_, peer in adapters)
    served = {
        leaf: _rails_served(map(rails.get, own.values())) for leaf, own in fabric.adapters.items()
    }
    return Inspection(
        hosts=len({peer.name for *_, peer in adapters if peer.is_named}),
        adapters=len(adapters),
        tiers=[
            Tier(
                TIERS[index] if index < len(TIERS) else f"tier {index + 1} switch",
                sorted(titles[switch] for switch in tier),
                _usual(fabric.links(switch, above).total() for switch in tier),
            )
            for index, (tier, above) in enumerate(_with_above(tiers))
        ],
        rails=[
            Rail(
                rail,
                sorted({peer.adapter for peer, own in rails.items() if own == rail}),
                sum(own == rail for own in rails.values()),
                sorted(titles[leaf] for leaf, own in served.items() if rail in own),
            )
            for rail in sorted(set(rails.values()))
        ],
        uneven_uplinks=[odd for pair in _with_above(tiers) for odd in fabric.uneven(*pair)],
        off_rail=[
            fabric.spot(switch, port)
            for switch, port, peer in adapters
            if peer in rails and rails[peer] not in served[switch]
        ],
        slow_links=list(fabric.slow_links()),
        unnamed_adapters=[fabric.spot(s, port) for s, port, peer in adapters if not peer.is_named],
        dark_adapters=dark,
        chassis=fabric.chassis(),
    )


class _Fabric:
    def __init__(self, switches: Sequence[Node]) -> None:
        self.titles = _titles(switches)
        self._switches = sorted(switches, key=self.titles.__getitem__)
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
        peers = {switch: frozenset(own) for switch, own in self._peers.items()}
        return tiers_of(peers, {switch: len(own) for switch, own in self.adapters.items()})

    def chassis(self) -> dict[str, list[str]]:
        chips = defaultdict(list)
        for switch in self._switches:
            if self.titles[switch] == f"{switch.name}/{switch.chip}":
                chips[switch.name].append(switch.chip)
        return dict(chips)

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
                odd = {
                    self.titles[peer]: own[peer] for peer in due | own.keys() if own[peer] != each
                }
                yield Uneven(
                    self.titles[switch], own.total(), usual, dict(sorted(odd.items())), each
                )

    def slow_links(self) -> Iterator[Spot]:
        links = [(s, port, link) for s in self._switches for port, link in sorted(s.links.items())]
        usual, told = _usual(link.rate.gbps for *_, link in links), set()
        planes = _usual(link.rate.planes for *_, link in links)
        # Hosts may all be on split ports, at half the speed of the links between switches.
        to_hosts = _usual(link.rate.gbps for s, port, link in links if port in self.adapters[s])
        of_its_kind = self._usual_for_each_host()
        for switch, port, link in links:
            due = usual if link.peer.is_switch else of_its_kind.get(link.peer.name, to_hosts)
            is_slow = link.rate.gbps < due if link.rate.gbps else link.rate.planes < planes
            if is_slow and not link.peer.is_inside_switch and (switch, port) not in told:
                told.add((link.peer, link.port))
                yield self.spot(switch, port)

    def _usual_for_each_host(self) -> dict[str, float]:
        """Among those with the same adapters: a storage fabric joins several kinds of server."""
        hosts: dict[str, list[Link]] = defaultdict(list)
        for switch, own in self.adapters.items():
            for port in (port for port, peer in own.items() if peer.is_named):
                hosts[own[port].name].append(switch.links[port])
        kinds: dict[frozenset[str], list[str]] = defaultdict(list)
        for host, links in hosts.items():
            kinds[frozenset(link.peer.adapter for link in links)].append(host)
        usual: dict[str, float] = {}
        for alike in (alike for alike in kinds.values() if len(alike) >= _FEWEST_OF_A_KIND):
            usual |= dict.fromkeys(alike, _usual(k.rate.gbps for h in alike for k in hosts[h]))
        return usual

    def spot(self, switch: Node, port: int) -> Spot:
        peer, _, guid, rate = switch.links[port]
        title = self.titles.get(peer, peer.description)
        return Spot(self.titles[switch], port, title, f"0x{guid or peer.guid:016x}", str(rate))


def _with_above(tiers: Sequence[set[Node]]) -> Iterator[tuple[set[Node], set[Node]]]:
    return zip(tiers, [*tiers[1:], set()], strict=True)


def _rails_served(rails: Iterable[int | None]) -> set[int]:
    """A leaf may serve several rails, but then about evenly."""
    counts = Counter(filter(None, rails))
    return {rail for rail, count in counts.items() if count * 2 > max(counts.values())}


def _usual(values: Iterable[_T]) -> _T:
    """The commonest; of two, the larger."""
    counts = Counter(values)
    return max(counts, key=lambda value: (counts[value], value), default=0)


def _titles(switches: Sequence[Node]) -> dict[Node, str]:
    """Each differs, though a director's chips share its name."""
    names = Counter(switch.name for switch in switches)
    chips = Counter((switch.name, switch.chip) for switch in switches)

    def title(switch: Node) -> str:
        name, guid = switch.name, f"0x{switch.guid:016x}"
        if not switch.is_named:
            return guid
        if names[name] == 1:
            return name
        is_chip = switch.chip and chips[name, switch.chip] == 1
        return f"{name}/{switch.chip}" if is_chip else f"{name} ({guid})"

    return {switch: title(switch) for switch in switches}
