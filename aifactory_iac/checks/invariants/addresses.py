"""No address, subnet, AS number, VNI, VLAN or Ethernet segment is used twice."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise
from operator import itemgetter

from aifactory_iac.common.addresses import Prefix, dotted_quad
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Address, AddressKind, Network, Plan


def used_once(plan: Plan) -> Iterator[str]:
    ips = sorted([address.ip for address in plan.addresses])
    repeated = {ip for ip, following in pairwise(ips) if ip == following}
    holders: dict[int, Address] = {}
    listed, gateway, loopback = set(plan.subnets), AddressKind.GATEWAY, AddressKind.LOOPBACK
    subnet = None
    for address in plan.addresses:
        # Those of a subnet mostly come together.
        if address.subnet is not subnet:
            subnet = address.subnet
            first, length = subnet.prefix
            size = 1 << (32 - length) if subnet in listed else 0
        ip, kind = address.ip, address.kind
        other = holders.setdefault(ip, address) if ip in repeated else address
        if other is not address and not (kind is gateway is other.kind and subnet == other.subnet):
            yield f"{dotted_quad(ip)} is on both {_holder(other)} and {_holder(address)}"
        margin = 0 if length >= 31 or kind is loopback else 1
        if not margin <= ip - first < size - margin:
            yield f"{dotted_quad(ip)} on {_holder(address)} is in no subnet of the plan"


def _holder(address: Address) -> str:
    return f"{address.device} {address.interface}"


def subnets_apart(plan: Plan) -> Iterator[str]:
    site = plan.site
    spans = sorted(((s.prefix.first, s.prefix.last, s) for s in plan.subnets), key=itemgetter(0))
    for (_, end, one), (start, _, other) in pairwise(spans):
        if end >= start:
            yield f"{one.prefix} ({one.purpose}) overlaps {other.prefix} ({other.purpose})"

    pools = {use.network: use.prefix for use in plan.pools}
    own = [*filter(None, [site.uplink.subnet]), *(vlan.subnet for vlan in site.vlans.extra)]
    own += (Prefix.around(*end) for peer in site.uplink.peers or () for end in peer.addresses)
    allowed = {
        network: [(p.first, p.last) for p in (pool, *own)] for network, pool in pools.items()
    }
    for first, last, subnet in spans:
        for lowest, highest in allowed[subnet.network]:
            if lowest <= first and last <= highest:
                break
        else:
            yield f"{subnet.prefix} ({subnet.purpose}) is outside the {subnet.network} pool"
        for reserved in plan.reserved:
            if first <= reserved.last and reserved.first <= last:
                yield f"{subnet.prefix} ({subnet.purpose}) touches a reserved range"
    for reserved in set(site.pools.reserved_prefixes) - set(plan.reserved):
        for address in (address for address in plan.addresses if reserved.holds(address.ip)):
            yield f"{dotted_quad(address.ip)} on {address.device} is reserved"


def summaries_are_true(plan: Plan) -> Iterator[str]:
    """A summary that holds another switch's address would black-hole it."""
    host, east_west = AddressKind.HOST, Network.EAST_WEST
    own = sorted(
        (a.ip, a.device)
        for a in plan.addresses
        if a.kind is not host and a.subnet.network is east_west
    )
    for name, router in plan.routers.items():
        for prefix in chain(*router.all_summaries.values()):
            inside = own[bisect_left(own, (prefix.first,)) : bisect_left(own, (prefix.last + 1,))]
            if other := next((device for _, device in inside if device != name), None):
                yield f"{name} summarizes {prefix}, which has an address of {other}"


def numbers_used_once(plan: Plan) -> Iterator[str]:
    yield from _as_numbers(plan)
    yield from _units_and_pods(plan)
    vrfs = {(vrf.name, vrf.vni) for router in plan.routers.values() for vrf in router.vrfs}
    vlan_vnis = (s.vni for s in plan.subnets if s.vni and s not in plan.secondary_subnets)
    vnis = Counter([*vlan_vnis, *(vni for _, vni in vrfs)])
    yield from (f"VNI {vni} is used {count} times" for vni, count in vnis.items() if count > 1)
    segments = Counter(attachment.segment for attachment in plan.attachments if attachment.segment)
    yield from (f"{count} bonds are segment {s}" for s, count in segments.items() if count > 1)
    for name, attachments in plan.attachments_of.items():
        subnets = {subnet for a in attachments for subnet in (a.untagged, *a.tagged)}
        bridged = (vlan for vlan, _ in {(s.vlan, s.vni) for s in subnets})
        vlans = Counter([*bridged, *(v.vlan for v in plan.routers[name].vrfs)])
        yield from (f"{name} uses VLAN {vlan} twice" for vlan, count in vlans.items() if count > 1)


def _units_and_pods(plan: Plan) -> Iterator[str]:
    """Schedulers and rollouts take each for a part of one group."""
    groups: dict[str, set[str]] = defaultdict(set)
    for group, unit, pod in sorted({(node.compute, node.unit, node.pod) for node in plan.nodes}):
        groups[f"unit {unit}"].add(group)
        groups[f"pod {pod}"].add(group)
    for part, names in groups.items():
        if len(names) > 1:
            yield f"{part} has nodes of {' and '.join(sorted(names))}"


def _as_numbers(plan: Plan) -> Iterator[str]:
    """Spines may share a number, but no leaf may: it would drop the other's routes as loops."""
    asn = {name: router.asn for name, router in plan.routers.items()}
    holders = Counter(asn.values())
    for switch in plan.ethernet_switches:
        name, own = switch.name, asn[switch.name]
        if own not in plan.site.as_numbers:
            yield f"{name} has AS {own}, outside `as_numbers`"
        elif switch.role is Role.LEAF and holders[own] > 1:
            yield f"{name} shares AS {own} with another switch"
        elif switch.role is Role.SPINE:
            above = {c.b_device for c in plan.cables_of[name] if c.a_device == name and c.gbps > 1}
            yield from (
                f"{name} and {peer} are both AS {own}" for peer in above if asn[peer] == own
            )
