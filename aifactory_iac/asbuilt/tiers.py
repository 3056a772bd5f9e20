"""Which switches of a fabric are its leaves, spines and cores, from their links alone."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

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
