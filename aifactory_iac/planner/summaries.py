"""What each leaf announces in place of its rails' /31s."""

from bisect import bisect_left, bisect_right
from collections import defaultdict

from aifactory_iac.common.addresses import Prefix, merge_prefixes
from aifactory_iac.plan import AddressKind, Network, Today
from aifactory_iac.planner.addressing import AddressSpace


def summaries_of(space: AddressSpace, due: Today) -> dict[str, dict[str, tuple[Prefix, ...]]]:
    """By leaf and VRF: a whole block if all that is in it is theirs, and else only their own part.

    A summary that covered another leaf's address would draw its traffic when a link fails.
    """
    sizes = {own.compute.name: own.summary_size for own in space.rail_spaces.values()}
    # A consolidated leaf is in no group, and serves the first.
    size_of = {
        d.name: sizes.get(d.compute or space.spec.first.name, 1) for d in due.devices if d.network
    }
    east_west, link = Network.EAST_WEST, AddressKind.LINK
    addresses = [address for address in due.addresses if address.subnet.network is east_west]
    ips = sorted([address.ip for address in addresses])
    blocks: dict[tuple[str, str, int], list[Prefix]] = defaultdict(list)
    for address in addresses:
        leaf, ip, subnet = address.device, address.ip, address.subnet
        if address.kind is link and not subnet.vlan:
            blocks[leaf, subnet.vrf, ip - ip % size_of[leaf]].append(subnet.prefix)
    summaries: dict[str, dict[str, tuple[Prefix, ...]]] = defaultdict(dict)
    for (leaf, vrf, first), links in blocks.items():
        block = Prefix.sized(first, size_of[leaf])
        is_shared = bisect_right(ips, block.last) - bisect_left(ips, first) > 2 * len(links)
        own = merge_prefixes(links) if is_shared else [block]
        wide = (prefix for prefix in own if prefix.length < 31)
        summaries[leaf][vrf] = (*summaries[leaf].get(vrf, ()), *wide)
    return summaries
