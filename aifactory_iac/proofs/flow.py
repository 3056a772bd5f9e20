"""Maximum flows in small graphs, in whole numbers so that they are exact."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction

Arcs = Mapping[int, Mapping[int, int]]
"""For each vertex, the capacity toward each of its neighbours."""

SINK = -1
UNLIMITED = 1 << 62
_SOURCE = -2


def reached(arcs: Arcs, starts: Iterable[int]) -> dict[int, int]:
    """Each vertex that can be reached, and the one before it on a shortest path."""
    before = {start: start for start in starts}
    queue = list(before)
    for vertex in queue:
        for neighbour, capacity in arcs.get(vertex, {}).items():
            if capacity and neighbour not in before:
                before[neighbour] = vertex
                queue.append(neighbour)
    return before


def reversed_arcs(arcs: Arcs) -> Arcs:
    backward: dict[int, dict[int, int]] = defaultdict(dict)
    for tail, heads in arcs.items():
        for head, capacity in heads.items():
            backward[head][tail] = capacity
    return backward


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
        flow, held_back = _max_flow(arcs, offers, scale=rate.denominator)
        if not held_back:
            return total, rate
        bottleneck = flow - sum(offers[vertex] for vertex in offers.keys() - held_back)
        rate = Fraction(bottleneck, rate.denominator * sum(senders[v] for v in held_back))


def _max_flow(arcs: Arcs, offers: Mapping[int, int], scale: int) -> tuple[int, set[int]]:
    """The flow, and the senders behind a minimum cut."""
    spare: dict[int, dict[int, int]] = defaultdict(dict, {_SOURCE: dict(offers)})
    for tail, heads in arcs.items():
        spare[tail] = {head: capacity * scale for head, capacity in heads.items()}
    last_hops = [tail for tail, heads in arcs.items() if SINK in heads]
    flow = 0
    while SINK in (before := reached(spare, [_SOURCE])):
        for last in filter(before.__contains__, last_hops):
            path = [(last, SINK)]
            while (head := path[-1][0]) != _SOURCE:
                path.append((before[head], head))
            more = min([spare[tail][head] for tail, head in path])
            flow += more
            for tail, head in path if more else ():
                spare[tail][head] -= more
                if head != SINK:
                    spare[head][tail] = spare[head].get(tail, 0) + more
    return flow, offers.keys() & before.keys()
