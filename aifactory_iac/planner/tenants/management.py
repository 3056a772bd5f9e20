"""The management port of a tenant's node, which is routed so that it shares a VLAN with nobody.

Its address follows from the node's position, and so stays when the node changes tenants.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from aifactory_iac.common.addresses import Prefix, merge_prefixes, power_of_two
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import (
    Address,
    AddressKind,
    Cable,
    Network,
    Subnet,
    SubnetKind,
    Today,
    VrfName,
)
from aifactory_iac.plan.tenants import GuardedPorts
from aifactory_iac.planner.addressing import AddressSpace
from aifactory_iac.planner.addressing.free_space import FreeSpace
from aifactory_iac.planner.lock.subnets import pool_full
from aifactory_iac.planner.positions import Position, Positions
from aifactory_iac.site import Site
from aifactory_iac.site.spec import SiteSpec

LINK_LENGTH = 30
"""PXE firmware does not take a /31."""
_LINK_SIZE = 4


def pod_blocks(spec: SiteSpec, pool: Prefix, taken: Iterable[Prefix]) -> dict[int, Prefix]:
    """From the middle of the pool, for each pod that finds room."""
    free, blocks = FreeSpace(taken), {}
    for number, pod in spec.pods.items():
        size = power_of_two(_LINK_SIZE * pod.compute.architecture.nodes_per_pod)
        if block := free.lowest(size, pool.part(1, 2)) or free.lowest(size, pool):
            blocks[number] = free.claim(block)
    return blocks


def operators_prefixes(site: Site, space: AddressSpace, due: Today) -> list[Prefix]:
    subnets = {*space.subnets.values(), *(s for s in due.subnets if s.prefix.length < 31)}
    return [*(subnet.prefix for subnet in subnets), *site.pools.reserved_prefixes]


def guarded_ports(
    positions: Positions, blocks: Mapping[int, Prefix], shared: Today
) -> GuardedPorts:
    """The link that each node has, or would have as a tenant's."""
    kind = SubnetKind.TENANT_MANAGEMENT
    ends = (a for a in shared.addresses if a.subnet.kind is kind and a.kind is AddressKind.HOST)
    links = {address.device: address.subnet.prefix for address in ends}
    in_use = set(links.values())
    for node in (own for own in positions if own.role is Role.NODE and own.pod in blocks):
        if (link := _usual_link(blocks, node)) not in in_use:
            links.setdefault(node.name, link)
    return GuardedPorts(links, tuple(merge_prefixes([*blocks.values(), *in_use])))


def _usual_link(blocks: Mapping[int, Prefix], node: Position) -> Prefix:
    return Prefix(blocks[node.pod].first + _LINK_SIZE * node.index, LINK_LENGTH)


def management_links(
    site: Site,
    pool: Prefix,
    taken: Sequence[Prefix],
    blocks: Mapping[int, Prefix],
    ports: Mapping[Position, Cable],
    locked: Mapping[Position, Prefix],
) -> Iterator[Address]:
    free = FreeSpace(taken)
    usual = {node: _usual_link(blocks, node) for node in ports if node.pod in blocks}
    links: dict[Position, Prefix] = {}
    for node, link in (*locked.items(), *usual.items()):
        if node not in links and pool.holds(link.first) and not free.overlapping(link):
            links[node] = free.claim(link)
    for node, cable in ports.items():
        if node not in links:
            if not (spare := free.highest(_LINK_SIZE, pool.part(0, 2))):
                raise pool_full(site, Network.OOB, f"the management port of {node.name}")
            links[node] = free.claim(spare)
        kind, gateway = SubnetKind.TENANT_MANAGEMENT, links[node].first + 1
        subnet = Subnet(Network.OOB, kind, kind.value, VrfName.HOSTS, links[node], gateway)
        yield Address(node.name, cable.a_port, AddressKind.HOST, gateway + 1, subnet)
        yield Address(cable.b_device, cable.b_port, AddressKind.LINK, gateway, subnet)
