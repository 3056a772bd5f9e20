"""Subnets and addresses as functions of a position and the pools, never of a count."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from aifactory_iac.common.addresses import Prefix, merge_prefixes, power_of_two
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Network, Rail, Subnet, SubnetKind, VrfName
from aifactory_iac.planner.addressing import scheme
from aifactory_iac.planner.addressing.demand import Demand
from aifactory_iac.planner.addressing.numbers import Numbers
from aifactory_iac.planner.shape import DoesNotFitError, FabricId
from aifactory_iac.site.sections.networks import Pools
from aifactory_iac.site.spec import SiteSpec

__all__ = ["AddressSpace", "PoolFullError"]


class PoolFullError(DoesNotFitError):
    def __init__(self, network: Network) -> None:
        super().__init__(f"the {network} pool is full")
        self.network = network


class Blocks:
    def __init__(self, network: Network, reserved: Sequence[Prefix]) -> None:
        self._network, self._reserved = network, reserved

    def up(self, within: range, size: int, number: int) -> int:
        """The first address of the `number`th free block of `size`, counted from the bottom."""
        taken = ((r.first - within.start, r.last - within.start) for r in self._reserved)
        return within.start + self._offset(len(within), size, number, taken)

    def down(self, within: range, size: int, number: int) -> int:
        """The same, counted from the top."""
        top = within.stop // size * size
        taken = ((top - 1 - r.last, top - 1 - r.first) for r in self._reserved)
        return top - size - self._offset(top - within.start, size, number, taken)

    def _offset(self, room: int, size: int, number: int, taken: Iterable[tuple[int, int]]) -> int:
        passed = -1
        for first, last in sorted((first // size, last // size) for first, last in taken):
            first = max(first, passed + 1)
            if first <= last and first <= number:
                number += last - first + 1
                passed = last
        if (number + 1) * size > room:
            raise PoolFullError(self._network)
        return number * size


class AddressSpace:
    """In each pool, pods count up from the bottom, and what they share counts down from the top."""

    def __init__(self, spec: SiteSpec, pools: Pools) -> None:
        self.room = scheme.PodRoom(spec)
        self.numbers = Numbers(spec)
        self.prefixes = {network: pools.choice(network.key).prefix for network in Network}
        self._spec = spec
        self._blocks = {network: Blocks(network, spec.reserved) for network in Network}
        design = spec.compute.architecture.east_west
        self.block_nodes = design.nodes_per_leaf if design else 1
        self.summary_size = 2 * power_of_two(self.block_nodes)
        self.dense: set[Network] = set()
        """The pools that the formula does not fit."""
        self.packed: dict[str, Prefix] = {}
        self.first_hosts: dict[str, int] = {}
        """Their subnets by id, and the place of the first host in each."""
        self.subnets: dict[str, Subnet] = {}
        """By id, those that have been handed out, or that the lock holds."""

    def pod_subnet(self, kind: scheme.PodSubnet, pod: int) -> Subnet:
        return self._vlan_subnet(kind, pod, kind.id(pod), lambda: self._pod_prefix(kind, pod))

    def _pod_prefix(self, kind: scheme.PodSubnet, pod: int) -> Prefix:
        if kind is scheme.ARM_SIDES:
            # A pod's block has no room for it, and cannot grow without moving the next.
            pool, size = self._pool(kind.network), self.room.arm_subnet_size
            top = pool.stop - max(len(pool) // scheme.SHARED_SHARE, scheme.SHARED_AT_LEAST)
            first = self._blocks[kind.network].down(range(pool.start, top), size, pod - 1)
            return Prefix.sized(first, size)
        size, offsets = self.room.block(kind.network)
        first = self._blocks[kind.network].up(self._pool(kind.network), size, pod - 1)
        return Prefix.sized(first + offsets[kind], self.room.sizes[kind])

    def shared_subnet(self, kind: scheme.SharedSubnets, place: int = 0) -> Subnet:
        block = kind.block(place)

        def prefix() -> Prefix:
            return Prefix.sized(self._shared_block(kind.network, block), scheme.SHARED_SIZE)

        return self._vlan_subnet(kind.in_block(block), 0, kind.id(block), prefix)

    def rails(self) -> tuple[Rail, ...]:
        compute = self._spec.compute
        planes, rails = range(1, compute.planes + 1), range(1, compute.rails + 1)
        return tuple(Rail(p, r, self.rail_prefix(p, r)) for p in planes for r in rails)

    def rail_prefix(self, plane: int, rail: int) -> Prefix:
        return self.plane_prefix(plane).part(rail - 1, self._spec.compute.rails)

    def rail_block(self, plane: int, rail: int, node: int) -> Prefix:
        """Routed: the /31s of a fixed block of nodes, which a leaf announces as one."""
        size = 2 * power_of_two(self.block_nodes)
        return self._in_rail(plane, rail, size, node // self.block_nodes)

    def rail_subnet(self, plane: int, rail: int, pod: int) -> Subnet:
        """Bridged: a pod's VLAN for one rail of one plane."""
        vlan = scheme.FIRST_RAIL_VLAN + (plane - 1) * self._spec.compute.rails + rail - 1
        kind = scheme.PodSubnet(Network.EAST_WEST, SubnetKind.RAIL, VrfName.GPU, vlan)
        return self._vlan_subnet(
            kind,
            pod,
            scheme.rail_id(plane, rail, pod),
            lambda: self._bridged_prefix(plane, rail, pod),
            f"plane {plane} rail {rail}",
        )

    def _bridged_prefix(self, plane: int, rail: int, pod: int) -> Prefix:
        nodes = self._spec.compute.architecture.nodes_per_pod
        size = scheme.subnet_size(nodes, switches=max(2, nodes // self.block_nodes))
        return self._in_rail(plane, rail, size, pod - 1)

    def ipoib(self, network: Network, rail: int = 0) -> Subnet:
        """Of a rail, or of storage."""
        if (id_ := scheme.ipoib_id(network, rail)) not in self.subnets:
            prefix, purpose = self.ipoib_prefix(network, rail), "IPoIB"
            purpose += f" of rail {rail}" if rail else ""
            self.subnets[id_] = Subnet(network, SubnetKind.IPOIB, purpose, "", prefix, id=id_)
        return self.subnets[id_]

    def ipoib_prefix(self, network: Network, rail: int) -> Prefix:
        """The largest block up to the usual size that the reserved ranges leave."""
        within = _addresses(self.rail_prefix(1, rail) if rail else self.prefixes[network])
        size = scheme.LARGEST_IPOIB_RAIL if rail else scheme.LARGEST_IPOIB_STORAGE
        while size > 1:
            with suppress(PoolFullError):
                return Prefix.sized(self._blocks[network].up(within, size, 0), size)
            size //= 2
        raise PoolFullError(network)

    def loopback(self, fabric: FabricId, slot: int) -> int:
        block, offset = divmod(slot, scheme.LOOPBACK_BLOCK)
        return self._loopback_block(fabric, block).last - offset

    def loopback_subnets(self, fabric: FabricId, highest_slot: int) -> list[Subnet]:
        blocks = range(highest_slot // scheme.LOOPBACK_BLOCK + 1)
        purpose = f"plane {fabric.plane} loopbacks" if fabric.plane else "loopbacks"
        prefixes = merge_prefixes(self._loopback_block(fabric, block) for block in blocks)
        return [
            Subnet(fabric.network, SubnetKind.LOOPBACKS, purpose, VrfName.DEFAULT, prefix)
            for prefix in prefixes
        ]

    def require(self, network: Network, demand: Demand) -> None:
        """Raise `PoolFullError` unless the pool holds the whole site as the formula numbers it."""
        if network is Network.EAST_WEST:
            fits = all(self.plane_fits(p + 1, demand) for p in range(self._spec.compute.planes))
        elif network is Network.STORAGE and self._spec.storage.on_infiniband:
            assert self._spec.storage.fabric is not None
            ports = demand.nodes * self._spec.storage.fabric.node_ports[network].ports
            shared = scheme.ipoib_place(Role.STORAGE, demand.storage_servers)
            fits = scheme.subnet_size(ports, shared) <= self.ipoib_prefix(network, 0).size
        else:
            size, offsets = self.room.block(network)
            last_pod = self._blocks[network].up(self._pool(network), size, demand.pods - 1)
            end = last_pod + max(offset + self.room.sizes[k] for k, offset in offsets.items())
            slot = demand.loopback_slots.get(FabricId(network), 0)
            if network is Network.OOB and self.room.arm_subnet_size:
                if end > self._pod_prefix(scheme.ARM_SIDES, demand.pods).first:
                    raise PoolFullError(network)
                end = self._pod_prefix(scheme.ARM_SIDES, 1).last + 1
            fits = end <= self._shared_block(network, demand.shared_blocks[network])
            fits = fits and slot < self.prefixes[network].size // scheme.LOOPBACK_SHARE
        if not fits:
            raise PoolFullError(network)

    def plane_fits(self, plane: int, demand: Demand) -> bool:
        compute, network = self._spec.compute, Network.EAST_WEST
        rails = range(1, compute.rails + 1)
        if self.prefixes[network].size < 2 * compute.planes * power_of_two(len(rails)):
            return False
        if compute.rails_on_infiniband:
            needed = scheme.subnet_size(demand.nodes, 1)
            return all(needed <= self.ipoib_prefix(network, rail).size for rail in rails)
        if compute.rails_are_bridged:
            end = max(self._bridged_prefix(plane, rail, demand.pods).last for rail in rails)
        else:
            node = demand.nodes - 1
            end = max(self.rail_block(plane, rail, node).first for rail in rails)
            end += 2 * (node % self.block_nodes) + 1
        fabric = FabricId(network, plane)
        if fabric not in demand.loopback_slots:
            return True
        block = demand.loopback_slots[fabric] // scheme.LOOPBACK_BLOCK
        return end < self._loopback_block(fabric, block).first

    def _pool(self, network: Network) -> range:
        return _addresses(self.prefixes[network])

    def plane_prefix(self, plane: int) -> Prefix:
        return self.prefixes[Network.EAST_WEST].part(plane - 1, self._spec.compute.planes)

    def _in_rail(self, plane: int, rail: int, size: int, number: int) -> Prefix:
        within = _addresses(self.rail_prefix(plane, rail))
        return Prefix.sized(self._blocks[Network.EAST_WEST].up(within, size, number), size)

    def _loopback_block(self, fabric: FabricId, block: int) -> Prefix:
        prefix = self.plane_prefix(fabric.plane) if fabric.plane else self.prefixes[fabric.network]
        first = self._blocks[fabric.network].down(_addresses(prefix), scheme.LOOPBACK_BLOCK, block)
        return Prefix.sized(first, scheme.LOOPBACK_BLOCK)

    def _shared_block(self, network: Network, block: int) -> int:
        pool = self._pool(network)
        loopback_blocks = max(1, len(pool) // scheme.LOOPBACK_SHARE // scheme.LOOPBACK_BLOCK)
        top = self._loopback_block(FabricId(network), loopback_blocks - 1).first
        return self._blocks[network].down(range(pool.start, top), scheme.SHARED_SIZE, block)

    def _vlan_subnet(
        self,
        entry: scheme.PodSubnet,
        pod: int,
        id_: str,
        by_formula: Callable[[], Prefix],
        purpose: str = "",
    ) -> Subnet:
        if id_ not in self.subnets:
            network, kind, vrf, offset = entry
            prefix, vlan = self.packed.get(id_) or by_formula(), self.numbers.vlan(network, offset)
            purpose = (purpose or kind.value) + (f" of pod {pod}" if pod else "")
            numbers = prefix.first + 1, vlan, pod * scheme.VNIS_PER_POD + vlan
            self.subnets[id_] = Subnet(network, kind, purpose, vrf, prefix, *numbers, pod, id_)
        return self.subnets[id_]


def _addresses(prefix: Prefix) -> range:
    return range(prefix.first, prefix.last + 1)
