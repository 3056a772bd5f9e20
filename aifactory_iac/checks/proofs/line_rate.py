"""The share of line rate that east-west is sure of between any two sets of nodes.

No split is tried. Each top switch is given a share of all the traffic between any two leaves, as
ECMP does, and as large a share as its links can carry whatever that traffic is. The shares add up
to a lower bound, and a sum of 1 proves the fabric non-blocking.
"""

from collections import Counter, defaultdict
from functools import cache

from aifactory_iac.checks.proofs.links import Links
from aifactory_iac.plan import Purpose

_DIGITS = 6


def worst_shares(links: Links) -> dict[int, float]:
    """By plane, among the leaves that have rails in service."""
    loads: dict[int, Counter[str]] = defaultdict(Counter)
    for cable in links.of(Purpose.RAIL):
        loads[cable.plane][cable.b_device] += cable.gbps
    return {plane: min(1, round(worst_share(links, own), _DIGITS)) for plane, own in loads.items()}


def worst_share(links: Links, loads: Counter[str]) -> float:
    """`loads` is the Gb/s of each leaf's servers."""
    if len(loads) < 2:
        return 1
    device, between, total = links.plan.device, links.between, loads.total()
    # A set of leaves is a number with one bit for each.
    bits = {leaf: 1 << number for number, leaf in enumerate(loads)}
    every_leaf = sum(bits.values())

    @cache
    def most_gbps(leaves: int) -> int:
        """They can send no more than their own rails carry, or than all other rails take."""
        own = sum(gbps for leaf, gbps in loads.items() if bits[leaf] & leaves)
        return min(own, total - own)

    below: dict[str, int] = defaultdict(int)
    room: dict[str, float] = {}
    share = 0.0
    for leaf, load in loads.items():
        for peer, gbps in between[leaf].items():
            fits = gbps / min(load, total - load)
            if peer in loads and len(loads) == 2:
                share = fits
            elif device[peer].role == "spine":
                below[peer] |= bits[leaf]
                room[peer] = min(room.get(peer, fits), fits)
    share += sum(room.pop(spine) for spine, leaves in below.items() if leaves == every_leaf)

    cores = dict.fromkeys(peer for spine in room for peer in between[spine] if peer not in loads)
    for core in (name for name in cores if device[name].role == "core"):
        offers: dict[int, dict[str, float]] = defaultdict(dict)
        for spine, gbps in between[core].items():
            if spine in room:
                offers[below[spine]][spine] = min(room[spine], gbps / most_gbps(below[spine]))
        groups = _covering(offers, every_leaf)
        taken = min((sum(group.values()) for group in groups), default=0)
        for group in groups if taken > 0 else ():
            part = taken / sum(group.values())
            for spine, offer in group.items():
                room[spine] -= offer * part
        share += taken
    return share


def _covering(offers: dict[int, dict[str, float]], every_leaf: int) -> list[dict[str, float]]:
    """Groups of spines that reach every leaf between them, or none if there are no such."""
    groups, reached = [], 0
    for leaves in sorted(offers, key=int.bit_count, reverse=True):
        if leaves & ~reached:
            groups.append(offers[leaves])
            reached |= leaves
    return groups if reached == every_leaf else []
