"""What each leaf announces in place of its rails' /31s."""

from collections import defaultdict
from collections.abc import Iterable

from aifactory_iac.common.addresses import Prefix, merge_prefixes
from aifactory_iac.plan import Address, AddressKind, Network
from aifactory_iac.planner.addressing import AddressSpace


def summaries_of(space: AddressSpace, addresses: Iterable[Address]) -> dict[str, list[Prefix]]:
    """A whole block if all that is in it hangs on one leaf, and else only that leaf's own part.

    A summary that covered another leaf's address would draw its traffic when a link fails.
    """
    rails = space.rails()
    size = min(space.summary_size, rails[0].prefix.size) if rails else 1
    blocks: dict[int, dict[str, list[Prefix]]] = defaultdict(lambda: defaultdict(list))
    east_west, host = Network.EAST_WEST, AddressKind.HOST
    for device, _, kind, ip, subnet in addresses:
        if kind is not host and subnet.network is east_west and not subnet.vlan:
            is_rail = kind is AddressKind.LINK
            blocks[ip // size * size][device if is_rail else ""].append(subnet.prefix)
    summaries: dict[str, list[Prefix]] = defaultdict(list)
    for first, leaves in blocks.items():
        for leaf in filter(None, leaves):
            own = merge_prefixes(leaves[leaf]) if len(leaves) > 1 else [Prefix.sized(first, size)]
            summaries[leaf] += (prefix for prefix in own if prefix.length < 31)
    return summaries
