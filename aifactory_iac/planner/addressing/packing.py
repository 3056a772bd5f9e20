"""A pool that the sparse numbering does not fit: subnets as large as they need, side by side."""

from collections.abc import Mapping
from dataclasses import replace

from netaddr import IPRange

from aifactory_iac.common.addresses import Prefix, power_of_two
from aifactory_iac.plan import Network
from aifactory_iac.planner.addressing import dense, scheme
from aifactory_iac.planner.addressing.blocks import PoolFullError, Span
from aifactory_iac.planner.addressing.demand import Demand
from aifactory_iac.planner.addressing.free_space import FreeSpace
from aifactory_iac.planner.addressing.rails import RailSpace
from aifactory_iac.planner.addressing.space import AddressSpace
from aifactory_iac.planner.shape import FabricId, Shape, ceil_div
from aifactory_iac.site.spec import SiteSpec

_HEADROOM = (8, 4, 2, 1)
"""Each subnet is made so many times as large as it must be, if the pool allows."""


def fit_pool(space: AddressSpace, shape: Shape, demand: Demand, network: Network) -> None:
    """Raises `PoolFullError` if the pool cannot hold the site in either way."""
    try:
        space.require(network, demand)
    except PoolFullError:
        space.dense.add(network)
        _pack(space, shape, replace(demand, loopback_slots=demand.switches), network)


def _pack(space: AddressSpace, shape: Shape, demand: Demand, network: Network) -> None:
    if network is Network.EAST_WEST:
        _pack_rails(space, demand)
    elif network is Network.STORAGE and shape.spec.storage.on_infiniband:
        prefix = space.ipoib_storage_prefix()
        _require_ipoib(
            space, network, scheme.IPOIB_STORAGE_ID, prefix.size >= dense.ipoib_storage_ports(shape)
        )
    else:
        needs = {
            n.id: n.addresses for n in dense.needs(shape, space.rooms) if n.kind.network is network
        }
        taken = [*shape.spec.reserved, *_loopbacks(space, demand, FabricId(network))]
        _side_by_side(space, network, needs, space.prefixes[network], taken)
        for kind in (k for k in (scheme.ADMIN, scheme.SUPPORT_IN_BAND) if k.network is network):
            space.first_hosts[kind.id(kind.block(0))] += scheme.kept_in(kind, shape.spec.site)


def _loopbacks(space: AddressSpace, demand: Demand, fabric: FabricId) -> list[Prefix]:
    count = demand.switches.get(fabric)
    return [subnet.prefix for subnet in space.loopback_subnets(fabric, count)] if count else []


def _pack_rails(space: AddressSpace, demand: Demand) -> None:
    """The groups with the most rails first, since theirs are the smallest."""
    spec, network, taken = space.spec, Network.EAST_WEST, list[Span]()
    for compute in sorted(spec.with_rails, key=lambda own: -own.planes * own.rails):
        own = space.rail_space(compute, taken, is_dense=True)
        if compute.rails_are_bridged:
            taken += own.loopbacks_taken(demand.loopback_slots).values()
            taken += _pack_bridged(space, spec, own, taken)
            continue
        if compute.rails_on_infiniband:
            # With one of UFM's ports.
            needed = compute.design_slots + 1 + dense.OVERHEAD
            own.ipoib_size = power_of_two(needed) if spec.with_rails[1:] else own.ipoib_size
            for _, rail, _ in own.rails:
                _require_ipoib(
                    space, network, scheme.ipoib_id(compute, rail), own.ipoib(rail).size >= needed
                )
        taken += own.taken(demand.loopback_slots)


def _pack_bridged(
    space: AddressSpace, spec: SiteSpec, own: RailSpace, taken: list[Span]
) -> list[Span]:
    others = [
        *spec.reserved,
        *(Prefix.of(cidr) for span in taken for cidr in IPRange(*span).cidrs()),
    ]
    pods = {pod.number: len(pod.slots) for pod in spec.pods.values() if pod.compute is own.compute}
    packed: list[Prefix] = []
    for plane, rail, prefix in own.rails:
        needs = {
            scheme.rail_id(plane, rail, pod): nodes
            + ceil_div(nodes, own.leaf_nodes)
            + dense.OVERHEAD
            for pod, nodes in pods.items()
        }
        _side_by_side(
            space, Network.EAST_WEST, needs, prefix, others, spare=not spec.with_rails[1:]
        )
        packed += (space.packed[id_] for id_ in needs)
    return [Span(prefix.first, prefix.last) for prefix in packed]


def _require_ipoib(space: AddressSpace, network: Network, id_: str, fits: bool) -> None:
    if not fits:
        raise PoolFullError(network)
    space.first_hosts[id_] = scheme.FIRST_DENSE_HOST


def _side_by_side(
    space: AddressSpace,
    network: Network,
    needs: Mapping[str, int],
    within: Prefix,
    taken: list[Prefix],
    *,
    spare: bool = True,
) -> None:
    """The largest first, which leaves no gaps. Without `spare`, more is to come after them."""
    largest_first = sorted(needs, key=lambda id_: -power_of_two(needs[id_]))
    for headroom in _HEADROOM if spare else _HEADROOM[-1:]:
        sizes = {id_: power_of_two(needs[id_]) * headroom for id_ in largest_first}
        if sum(sizes.values()) > within.size:
            continue
        free, packed = FreeSpace(taken), {}
        for id_, size in sizes.items():
            if prefix := free.lowest(size, within):
                packed[id_] = free.claim(prefix)
        if len(packed) == len(needs):
            space.packed |= packed
            space.first_hosts |= dict.fromkeys(packed, scheme.FIRST_DENSE_HOST)
            return
    raise PoolFullError(network)
