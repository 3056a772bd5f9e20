"""No address and no subnet is used twice, and each is where it may be."""

from collections.abc import Iterator
from itertools import pairwise

from aifactory_iac.ipv4 import dotted_quad
from aifactory_iac.plan import Address, AddressKind, Plan


def used_once(plan: Plan) -> Iterator[str]:
    holders: dict[int, Address] = {}
    listed, gateway = set(plan.subnets), AddressKind.GATEWAY
    for address in plan.addresses:
        device, interface, kind, ip, subnet = address
        other = holders.setdefault(ip, address)
        if other is not address and not (kind is gateway is other.kind and subnet == other.subnet):
            twice = f"{other.device} {other.interface} and {device} {interface}"
            yield f"{dotted_quad(ip)} is on both {twice}"
        first, length = subnet.prefix
        margin = 0 if length >= 31 or kind is AddressKind.LOOPBACK else 1
        if not margin <= ip - first < (1 << (32 - length)) - margin or subnet not in listed:
            yield f"{dotted_quad(ip)} on {device} {interface} is in no subnet of the plan"


def subnets_apart(plan: Plan) -> Iterator[str]:
    site = plan.site
    ordered = sorted(plan.subnets, key=lambda subnet: subnet.prefix.first)
    for one, other in pairwise(ordered):
        if one.prefix.last >= other.prefix.first:
            yield f"{one.prefix} ({one.purpose}) overlaps {other.prefix} ({other.purpose})"

    pools = {use.network: use.prefix for use in plan.pools}
    own = [
        prefix for prefix in (site.uplink.subnet, *(v.subnet for v in site.vlans.extra)) if prefix
    ]
    allowed = {
        network: [(p.first, p.last) for p in (pool, *own)] for network, pool in pools.items()
    }
    for subnet in ordered:
        first, last = subnet.prefix.first, subnet.prefix.last
        for lowest, highest in allowed[subnet.network]:
            if lowest <= first and last <= highest:
                break
        else:
            yield f"{subnet.prefix} ({subnet.purpose}) is outside the {subnet.network} pool"
        for reserved in site.pools.reserved:
            if first <= reserved[-1] and reserved[0] <= last:
                yield f"{subnet.prefix} ({subnet.purpose}) touches a reserved range"
