"""Maximum flows in small graphs, in whole numbers so that they are exact."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from fractions import Fraction

Arcs = Mapping[int, Mapping[int, int]]
"""For each vertex, the capacity toward each of its neighbours."""

SINK = -1
UNLIMITED = 1 << 62
_SOURCE = -2


def reached(arcs: Arcs, starts: Iterable[int]) -> dict[int, int]:
    """Each vertex that can be reached, and in how few steps."""
    steps = dict.fromkeys(starts, 0)
    queue = list(steps)
    for vertex in queue:
        for neighbour, capacity in arcs.get(vertex, {}).items():
            if neighbour not in steps and capacity:
                steps[neighbour] = steps[vertex] + 1
                queue.append(neighbour)
    return steps


def within(arcs: Arcs, vertices: Container[int]) -> Arcs:
    return {
        tail: {head: capacity for head, capacity in heads.items() if head in vertices}
        for tail, heads in arcs.items()
        if tail in vertices
    }


def total_and_fair_rate(arcs: Arcs, senders: Mapping[int, int]) -> tuple[int, Fraction]:
    """The most that reaches the sink, and the most that every sender can send at once.

    `senders` has the number of them at each vertex.
    """
    if not senders:
        return 0, Fraction(0)
    total, _ = _max_flow(arcs, dict.fromkeys(senders, UNLIMITED), scale=1)
    rate = Fraction(total, sum(senders.values()))
    # While some are held back by a bottleneck, try the rate that they would have by sharing it.
    while True:
        offers = {vertex: count * rate.numerator for vertex, count in senders.items()}
        flow, behind = _max_flow(arcs, offers, scale=rate.denominator)
        if not (held_back := offers.keys() & behind):
            return total, rate
        bottleneck = flow - sum(offers[vertex] for vertex in offers.keys() - held_back)
        rate = Fraction(bottleneck, rate.denominator * sum(senders[v] for v in held_back))


def narrowest(arcs: Arcs, senders: Mapping[int, int], rate: Fraction) -> list[tuple[int, int]]:
    """The arcs of a minimum cut when each sender offers `rate`: those that it fills."""
    offers = {vertex: count * rate.numerator for vertex, count in senders.items()}
    _, behind = _max_flow(arcs, offers, scale=rate.denominator)
    return [
        (tail, head)
        for tail in sorted(behind)
        for head, capacity in arcs.get(tail, {}).items()
        if capacity and head not in behind
    ]


def _max_flow(arcs: Arcs, offers: Mapping[int, int], scale: int) -> tuple[int, set[int]]:
    """By Dinic's method. Returns the flow, and the vertices behind a minimum cut."""
    spare: dict[int, dict[int, int]] = defaultdict(dict, {_SOURCE: dict(offers)})
    for tail, heads in arcs.items():
        spare[tail] = {head: capacity * scale for head, capacity in heads.items()}

    def push(tail: int, offered: int) -> int:
        left, heads, onward = offered, spare[tail], steps[tail] + 1
        for head, capacity in heads.items():
            if capacity and steps.get(head) == onward:
                sent = min(left, capacity) if head == SINK else push(head, min(left, capacity))
                if sent:
                    heads[head] -= sent
                    spare[head][tail] = spare[head].get(tail, 0) + sent
                    left -= sent
                    if not left:
                        return offered
        del steps[tail]  # It takes no more in this round.
        return offered - left

    flow = 0
    while SINK in (steps := reached(spare, [_SOURCE])):
        flow += push(_SOURCE, UNLIMITED)
    return flow, set(steps)
