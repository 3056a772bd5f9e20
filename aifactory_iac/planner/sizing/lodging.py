"""Small compute groups that lodge on the site's first pair, and do without one of their own."""

from collections import Counter
from collections.abc import Callable, Sequence

from aifactory_iac.plan import Network
from aifactory_iac.planner.shape import Bank, NodeBank, Pair
from aifactory_iac.site.server_fabrics import MOST_OVERSUBSCRIBED, ServerFabric
from aifactory_iac.site.spec import SiteSpec


def with_lodgers(
    spec: SiteSpec, design: ServerFabric, pairs: Sequence[Pair], fits: Callable[[Pair], bool]
) -> tuple[Pair, ...]:
    """The first pair takes each later group of one pair that it has the ports and uplinks for."""
    network, built, (first, *others) = design.network, spec.built, pairs
    counts = Counter(spec.pods[pair.pod].compute.number for pair in others)
    locked = {number for own, number in built.lodgers if own is network}
    groups = ((spec.pods[pair.pod].compute.number, pair) for pair in others if pair.nodes)
    small = {number: pair for number, pair in groups if number and counts[number] == 1}
    for number in sorted(small, key=lambda number: number not in locked):
        pair = small[number]
        if built.leaves[network, pair.pod] or not (number in locked or built.takes_lodgers):
            continue
        both = first._replace(
            nodes=(*first.nodes, *(_just_the_nodes(design, bank) for bank in pair.nodes)),
            services=(*first.services, *map(_just_the_members, pair.services)),
        )
        # On north-south, those that are built stay when the first group fills its pair.
        stays = number in locked and network is Network.NORTH_SOUTH
        if (stays or _has_the_uplinks(design, both)) and fits(both):
            first = both
            others.remove(pair)
    return first, *others


def _has_the_uplinks(design: ServerFabric, pair: Pair) -> bool:
    nodes = {bank.compute.number: len(bank.slots) for bank in pair.nodes}
    filled = sum(count / design.nodes[number].nodes_per_pair for number, count in nodes.items())
    return filled <= (MOST_OVERSUBSCRIBED if design.network is Network.NORTH_SOUTH else 1)


def _just_the_nodes(design: ServerFabric, own: NodeBank) -> NodeBank:
    each = design.nodes[own.compute.number].adapters[own.network].ports // 2
    return own._replace(bank=own.bank._replace(ports=len(own.slots) * each))


def _just_the_members(bank: Bank) -> Bank:
    return bank._replace(ports=len(bank.members) * (bank.group.ports // 2 if bank.group else 1))
