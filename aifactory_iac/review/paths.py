"""The shortest ways through the switches from one server to another."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from aifactory_iac.plan import Cable, Network, Plan, Purpose
from aifactory_iac.review.rows import Row

_Layer = Counter[str]
"""The switches at one distance, each with the number of ways to it."""


def paths_between(plan: Plan, source: str, target: str) -> Iterator[Row]:
    """A row for each network but OOB, and in east-west for each plane and rail."""
    arrivals = _links(plan, target)
    for (network, plane, rail), first in _links(plan, source).items():
        last = arrivals.get((network, plane, rail), [])
        if layers := _spread(plan, first, {cable.b_device for cable in last}):
            hops = _on_the_way(plan, layers, last)
            yield {
                "network": network,
                "plane": plane or None,
                "rail": rail or None,
                "from": [cable.a_port for cable in first if cable.b_device in hops[0]],
                "through": hops,
                "to": [cable.a_port for cable in last if cable.b_device in hops[-1]],
                "paths": sum(layers[-1][cable.b_device] for cable in last),
            }


def _links(plan: Plan, server: str) -> dict[tuple[Network, int, int], list[Cable]]:
    links: dict[tuple[Network, int, int], list[Cable]] = defaultdict(list)
    for cable in plan.cables_of[server]:
        if cable.network is not Network.OOB:
            links[cable.network, cable.plane, cable.rail].append(cable)
    return links


def _spread(plan: Plan, first: Sequence[Cable], goals: set[str]) -> list[_Layer]:
    layers = [Counter(cable.b_device for cable in first)]
    seen = set(layers[0])
    while goals.isdisjoint(layers[-1]):
        layer: _Layer = Counter()
        for switch, ways in layers[-1].items():
            for neighbour in _neighbours(plan, switch):
                if neighbour not in seen:
                    layer[neighbour] += ways
        if not layer:
            return []
        seen.update(layer)
        layers.append(layer)
    return layers


def _on_the_way(plan: Plan, layers: Sequence[_Layer], last: Sequence[Cable]) -> list[list[str]]:
    hops, wanted = [], {cable.b_device for cable in last}
    for layer in reversed(layers):
        hops.append(sorted(wanted.intersection(layer)))
        wanted = {neighbour for switch in hops[-1] for neighbour in _neighbours(plan, switch)}
    return hops[::-1]


def _neighbours(plan: Plan, switch: str) -> Iterator[str]:
    """One for each link. An OOB leaf that hangs on two switches is no way between them."""
    for cable in plan.cables_of[switch]:
        if cable.purpose is Purpose.FABRIC and cable.network is not Network.OOB:
            yield cable.a_device if cable.b_device == switch else cable.b_device
