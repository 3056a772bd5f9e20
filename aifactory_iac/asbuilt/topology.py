"""The tier of each switch of a fabric, and the rail of each adapter, from the links alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import combinations
from typing import NamedTuple

from aifactory_iac.readers.ibnetdiscover import Node

Peers = Mapping[Node, frozenset[Node]]


def tiers_of(peers: Peers, adapters: Mapping[Node, int]) -> list[set[Node]]:
    """Lowest first. Past the top, a path goes down again, into pods whose hosts are all off."""
    leaves = _leaves_with_hosts(peers, adapters)
    tier = dict.fromkeys(leaves | _leaves_without_hosts(peers, leaves) or peers, 0)
    descending: set[Node] = set()
    newest = set(tier)
    while reached := {peer for switch in newest for peer in peers[switch] if peer not in tier}:
        found = {switch: _next_tier(switch, peers, tier, descending) for switch in reached}
        descending |= {switch for switch, (_, is_below) in found.items() if is_below}
        tier |= {switch: level for switch, (level, _) in found.items()}
        newest = reached
    tiers = defaultdict(set)
    for switch in peers:
        tiers[tier.get(switch, 0)].add(switch)
    return [tiers[level] for level in sorted(tiers)]


def _leaves_with_hosts(peers: Peers, adapters: Mapping[Node, int]) -> set[Node]:
    """A spine or a core may hold a manager's adapter, and a leaf may have only one that is up."""

    def lead(switch: Node) -> int:
        return adapters[switch] - sum(adapters[peer] for peer in peers[switch])

    leaves: set[Node] = set()
    pods: set[frozenset[Node]] = set()
    most = max(adapters.values())
    for switch in sorted((s for s in peers if adapters[s]), key=lead, reverse=True):
        own = peers[switch]
        is_core = adapters[switch] * 2 <= most and _joins_pods(own, pods)
        if len(own & leaves) < 2 and not is_core:
            leaves.add(switch)
            pods.add(own)
    return leaves


def _joins_pods(own: frozenset[Node], pods: Iterable[frozenset[Node]]) -> bool:
    parts = [own & spines for spines in pods]
    return _is_most(frozenset().union(*parts), own) and not any(_is_most(p, own) for p in parts)


def _leaves_without_hosts(peers: Peers, leaves: set[Node]) -> set[Node]:
    """Those that link only to one pod's spines."""
    found = set()
    others = [switch for switch in peers if switch not in leaves and peers[switch]]
    for spines in {peers[leaf] for leaf in leaves}:
        inside = {switch for switch in others if peers[switch] <= spines}
        narrow = {switch for switch in inside if not _is_most(peers[switch], spines)}
        # The cores of a lone pod each take a few of its spines, and together take them all.
        are_cores = _is_most({spine for switch in narrow for spine in peers[switch]}, spines)
        found |= inside - narrow if are_cores else inside
    return found


def _next_tier(
    switch: Node, peers: Peers, tier: Mapping[Node, int], descending: Collection[Node]
) -> tuple[int, bool]:
    """Its tier, and whether that is below the switches through which it was reached."""
    known = {peer for peer in peers[switch] if peer in tier}
    level = min(tier[peer] for peer in known)

    def twins(wanted: int) -> Counter[Node]:
        return Counter(
            other for peer in known for other in peers[peer] if tier.get(other) == wanted
        )

    if level == 0:
        return 1, False
    if all(peer in descending for peer in known):
        # Unless it is a core that has lost its links to the pods with hosts.
        own = peers[switch]
        is_below = not any(_is_most(own & peers[t], own | peers[t]) for t in twins(level + 1))
    else:
        is_below = level > 1 and max(twins(level - 1).values(), default=0) * 2 > len(known)
    return level - 1 if is_below else level + 1, is_below


def _is_most(part: Collection[Node], whole: Collection[Node]) -> bool:
    return len(part) * 2 > len(whole)


class Rails(NamedTuple):
    of: dict[Node, int]
    dark: dict[str, list[str]]
    """By host, the adapters that its like have and that it does not show."""


def rails_of(adapters: Iterable[Node]) -> Rails:
    """An adapter's rail is its place among those that its kind of host has."""
    hosts: dict[str, list[Node]] = defaultdict(list)
    for adapter in adapters:
        if adapter.is_named and adapter.adapter:
            hosts[adapter.name].append(adapter)
    shown = {host: frozenset(a.adapter for a in own) for host, own in hosts.items()}
    kinds = _kinds_of_host(Counter(shown.values()))
    rails = Rails({}, {})
    for host, names in sorted(shown.items()):
        kind = max(kinds, key=lambda kind: len(names.intersection(kind)), default=[])
        # A host with few adapters is a manager or a storage server, and on no rail.
        if len(names.intersection(kind)) * 2 > len(kind) > 1:
            rails.of.update(
                {a: kind.index(a.adapter) + 1 for a in hosts[host] if a.adapter in kind}
            )
            if dark := [name for name in kind if name not in names]:
                rails.dark[host] = dark
    return rails


def _kinds_of_host(hosts: Counter[frozenset[str]]) -> list[list[str]]:
    """The names of a whole host's adapters, for each way of naming them. No host need be whole."""
    together = {frozenset(pair) for names in hosts for pair in combinations(names, 2)}
    kinds: list[Counter[str]] = []
    for names in sorted(hosts, key=lambda names: (-hosts[names] * len(names), sorted(names))):
        for kind in kinds:
            if all(frozenset((a, b)) in together for a in names - kind.keys() for b in kind):
                break
        else:
            kinds.append(kind := Counter())
        kind.update(dict.fromkeys(names, hosts[names]))
    kinds.sort(key=Counter.total, reverse=True)
    # What few hosts of a kind have is an extra, such as an adapter for storage.
    usual = [[n for n in kind if kind[n] * 3 > max(kind.values())] for kind in kinds]
    return [sorted(names, key=_natural) for names in usual if len(names) == len(usual[0])]


def _natural(name: str) -> list[str]:
    return [part.zfill(9) for part in re.split(r"(\d+)", name)]
