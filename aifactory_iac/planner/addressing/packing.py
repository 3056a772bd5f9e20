"""A pool that the sparse numbering does not fit: subnets as large as they need, side by side."""

from collections.abc import Mapping
from dataclasses import replace

from aifactory_iac.common.addresses import Prefix, power_of_two
from aifactory_iac.plan import Network
from aifactory_iac.planner.addressing import dense, scheme
from aifactory_iac.planner.addressing.demand import Demand
from aifactory_iac.planner.addressing.free_space import FreeSpace
from aifactory_iac.planner.addressing.space import AddressSpace, PoolFullError
from aifactory_iac.planner.shape import Shape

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
    compute, pool = shape.spec.compute, space.prefixes[network]
    if network is Network.EAST_WEST and pool.size < 2 * compute.planes * power_of_two(
        compute.rails
    ):
        raise PoolFullError(network)
    taken = list(shape.spec.reserved)
    for fabric, count in demand.switches.items():
        if fabric.network is network:
            taken += (subnet.prefix for subnet in space.loopback_subnets(fabric, count))
    if network is Network.EAST_WEST:
        _pack_rails(space, shape, demand, taken)
    elif network is Network.STORAGE and shape.spec.storage.on_infiniband:
        _require_ipoib(space, network, 0, dense.ipoib_storage_ports(shape))
    else:
        needs = [need for need in dense.needs(shape, space.room) if need.kind.network is network]
        _side_by_side(space, network, {need.id: need.addresses for need in needs}, pool, taken)
        for kind in (k for k in (scheme.ADMIN, scheme.SUPPORT_IN_BAND) if k.network is network):
            space.first_hosts[kind.id(kind.block(0))] += scheme.kept_in(kind, shape.spec.site)


def _pack_rails(space: AddressSpace, shape: Shape, demand: Demand, taken: list[Prefix]) -> None:
    compute, network = shape.spec.compute, Network.EAST_WEST
    per_pod, pods = compute.architecture.nodes_per_pod, range(1, shape.pods + 1)
    nodes = {pod: min(per_pod, shape.nodes - (pod - 1) * per_pod) for pod in pods}
    for plane, rail, prefix in space.rails():
        if compute.rails_on_infiniband:
            # With one of UFM's ports.
            _require_ipoib(space, network, rail, shape.nodes + 1 + dense.OVERHEAD)
        elif compute.rails_are_bridged:
            needs = {
                scheme.rail_id(plane, rail, pod): own
                + -(-own // space.block_nodes)
                + dense.OVERHEAD
                for pod, own in nodes.items()
            }
            _side_by_side(space, network, needs, prefix, taken)
    if not (compute.rails_on_infiniband or compute.rails_are_bridged):
        space.block_nodes = 1
        if not all(space.plane_fits(plane + 1, demand) for plane in range(compute.planes)):
            raise PoolFullError(network)


def _require_ipoib(space: AddressSpace, network: Network, rail: int, addresses: int) -> None:
    if addresses > space.ipoib_prefix(network, rail).size:
        raise PoolFullError(network)
    space.first_hosts[scheme.ipoib_id(network, rail)] = scheme.FIRST_DENSE_HOST


def _side_by_side(
    space: AddressSpace,
    network: Network,
    needs: Mapping[str, int],
    within: Prefix,
    taken: list[Prefix],
) -> None:
    """The largest first, which leaves no gaps."""
    largest_first = sorted(needs, key=lambda id_: -power_of_two(needs[id_]))
    for headroom in _HEADROOM:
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
