"""What each leaf announces in place of its rails' /31s."""

from collections import defaultdict

from aifactory_iac.common.addresses import Prefix, merge_prefixes
from aifactory_iac.plan import AddressKind, Network, Today
from aifactory_iac.planner.addressing import AddressSpace


def summaries_of(space: AddressSpace, due: Today) -> dict[str, list[Prefix]]:
    """A whole block if all that is in it hangs on one leaf, and else only that leaf's own part.

    A summary that covered another leaf's address would draw its traffic when a link fails.
    """
    sizes = {own.compute.name: own.summary_size for own in space.rail_spaces.values()}
    # A consolidated leaf is in no group, and serves the first.
    size_of = {
        d.name: sizes.get(d.compute or space.spec.first.name, 1) for d in due.devices if d.network
    }
    blocks: dict[tuple[int, int], dict[str, list[Prefix]]] = defaultdict(lambda: defaultdict(list))
    east_west, host = Network.EAST_WEST, AddressKind.HOST
    for device, _, kind, ip, subnet in due.addresses:
        if kind is not host and subnet.network is east_west and not subnet.vlan:
            is_rail, size = kind is AddressKind.LINK, size_of[device]
            blocks[ip // size * size, size][device if is_rail else ""].append(subnet.prefix)
    # Where a pool is tight, the block of one group may hold a smaller one of another.
    mixed = {
        (first // size * size, size)
        for first, own in blocks
        for size in sizes.values()
        if size > own
    }
    summaries: dict[str, list[Prefix]] = defaultdict(list)
    for block, leaves in blocks.items():
        larger = ((block[0] // size * size, size) for size in sizes.values() if size > block[1])
        is_shared = len(leaves) > 1 or block in mixed or any(own in blocks for own in larger)
        for leaf in filter(None, leaves):
            own = merge_prefixes(leaves[leaf]) if is_shared else [Prefix.sized(*block)]
            summaries[leaf] += (prefix for prefix in own if prefix.length < 31)
    return summaries
