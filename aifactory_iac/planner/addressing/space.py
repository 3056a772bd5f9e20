"""Subnets and addresses as functions of a position and the pools, never of a count.

Only where a compute group starts depends on the sizes of those before it.
"""

from collections.abc import Callable
from itertools import product, starmap

from aifactory_iac.common.addresses import Prefix, merge_prefixes
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Network, Subnet, SubnetKind, VrfName
from aifactory_iac.planner.addressing import dense, scheme
from aifactory_iac.planner.addressing.blocks import Blocks, PoolFullError, Span, addresses_in
from aifactory_iac.planner.addressing.demand import Demand
from aifactory_iac.planner.addressing.numbers import Numbers
from aifactory_iac.planner.addressing.pod_room import PodRoom, subnet_size
from aifactory_iac.planner.addressing.rails import RailSpace, rail_pools, whose
from aifactory_iac.planner.shape import FabricId
from aifactory_iac.site import ComputeGroup
from aifactory_iac.site.sections.networks import Pools
from aifactory_iac.site.spec import SiteSpec


class AddressSpace:
    """In each pool, pods count up from the bottom, and what they share counts down from the top."""

    def __init__(self, spec: SiteSpec, pools: Pools) -> None:
        self.rooms = {compute.number: PodRoom(spec, compute) for compute in spec.groups}
        self.numbers = Numbers(spec)
        self.prefixes = {network: pools.choice(network.key).prefix for network in Network}
        self.spec = spec
        self._blocks = {network: Blocks(network, spec.reserved) for network in Network}
        self._of_pods: dict[tuple[Network, int], Blocks] = {}
        self.rail_spaces: dict[int, RailSpace] = {}
        """Both are by the number of a compute group, once `require` has found it room."""
        self.dense: set[Network] = set()
        """The pools that the formula does not fit."""
        self.packed: dict[str, Prefix] = {}
        self.first_hosts: dict[str, int] = {}
        """Their subnets by id, and the place of the first host in each."""
        self.subnets: dict[str, Subnet] = {}
        """By id, those that have been handed out, or that the lock holds."""
        self.rail_prefixes: dict[str, Prefix] = {}
        """By the id of an east-west subnet, that of its rail."""

    def room_of(self, pod: int) -> PodRoom:
        return self.rooms[self.spec.pods[pod].compute.number]

    def pod_subnet(self, kind: scheme.PodSubnet, pod: int) -> Subnet:
        if subnet := self.subnets.get(id_ := kind.id(pod)):
            return subnet
        _, compute, place, _ = self.spec.pods[pod]
        own = kind._replace(vlan=kind.vlan_of(compute))
        return self._vlan_subnet(own, pod, id_, lambda: self._pod_prefix(kind, compute, place))

    def _pod_prefix(self, kind: scheme.PodSubnet, compute: ComputeGroup, place: int) -> Prefix:
        blocks, room = self._of_pods[kind.network, compute.number], self.rooms[compute.number]
        pool = self._pool(kind.network)
        if kind is scheme.ARM_SIDES:
            # A pod's block has no room for it, and cannot grow without moving the next.
            top = pool.stop - max(len(pool) // scheme.SHARED_SHARE, scheme.SHARED_AT_LEAST)
            size = room.arm_subnet_size
            return Prefix.sized(blocks.down(range(pool.start, top), size, place), size)
        size, offsets = room.block(kind.network)
        return Prefix.sized(blocks.up(pool, size, place) + offsets[kind], room.sizes[kind])

    def shared_subnet(self, kind: scheme.SharedSubnets, place: int = 0) -> Subnet:
        block = kind.block(place)

        def prefix() -> Prefix:
            return Prefix.sized(self._shared_block(kind.network, block), scheme.SHARED_SIZE)

        return self._vlan_subnet(kind.in_block(block), 0, kind.id(block), prefix)

    def rail_subnet(self, plane: int, rail: int, pod: int) -> Subnet:
        """Bridged: a pod's VLAN for one rail of one plane."""
        if subnet := self.subnets.get(id_ := scheme.rail_id(plane, rail, pod)):
            return subnet
        _, compute, place, _ = self.spec.pods[pod]
        own, vlan = (
            self.rail_spaces[compute.number],
            scheme.FIRST_RAIL_VLAN + (plane - 1) * compute.rails + rail - 1,
        )
        kind = scheme.PodSubnet(Network.EAST_WEST, SubnetKind.RAIL, VrfName.GPU, vlan)
        self.rail_prefixes[id_], purpose = (
            own.rail_prefix(plane, rail),
            f"plane {plane} rail {rail}",
        )
        return self._vlan_subnet(kind, pod, id_, lambda: own.bridged(plane, rail, place), purpose)

    def ipoib_of_rail(self, compute: ComputeGroup, rail: int) -> Subnet:
        own, id_ = self.rail_spaces[compute.number], scheme.ipoib_id(compute, rail)
        self.rail_prefixes[id_], purpose = (
            own.rail_prefix(1, rail),
            whose(compute, f"IPoIB of rail {rail}"),
        )
        subnet = Subnet(Network.EAST_WEST, SubnetKind.IPOIB, purpose, "", own.ipoib(rail), id=id_)
        return self.subnets.setdefault(id_, subnet)

    def ipoib_of_storage(self) -> Subnet:
        id_, prefix = scheme.IPOIB_STORAGE_ID, self.ipoib_storage_prefix()
        subnet = Subnet(Network.STORAGE, SubnetKind.IPOIB, "IPoIB", "", prefix, id=id_)
        return self.subnets.setdefault(id_, subnet)

    def ipoib_storage_prefix(self) -> Prefix:
        pool = self.prefixes[Network.STORAGE]
        return self._blocks[Network.STORAGE].largest(pool, scheme.LARGEST_IPOIB_STORAGE)

    def loopback(self, fabric: FabricId, slot: int) -> int:
        block, offset = divmod(slot, scheme.LOOPBACK_BLOCK)
        return self._loopback_block(fabric, block).last - offset

    def loopback_subnets(self, fabric: FabricId, highest_slot: int) -> list[Subnet]:
        blocks, purpose = range(highest_slot // scheme.LOOPBACK_BLOCK + 1), "loopbacks"
        if fabric.plane:
            purpose = whose(
                self.rail_spaces[fabric.compute].compute, f"plane {fabric.plane} loopbacks"
            )
        prefixes = merge_prefixes(self._loopback_block(fabric, block) for block in blocks)
        return [
            Subnet(fabric.network, SubnetKind.LOOPBACKS, purpose, VrfName.DEFAULT, prefix)
            for prefix in prefixes
        ]

    def require(self, network: Network, demand: Demand) -> None:
        """Raise `PoolFullError` unless the pool holds the whole site as the formula numbers it."""
        if network is Network.EAST_WEST:
            fits = self._rails_fit(demand)
        elif network is Network.STORAGE and self.spec.storage.on_infiniband:
            ports = sum(dense.node_storage_ports(self.spec).values())
            shared = scheme.ipoib_place(Role.STORAGE, demand.storage_servers)
            fits = subnet_size(ports, shared) <= self.ipoib_storage_prefix().size
        else:
            slot = demand.loopback_slots.get(FabricId(network), 0)
            fits = self._end_of_pods(network) < self._shared_block(
                network, demand.shared_blocks[network]
            )
            fits = fits and slot < self.prefixes[network].size // scheme.LOOPBACK_SHARE
        if not fits:
            raise PoolFullError(network)

    def rail_space(
        self, compute: ComputeGroup, taken: list[Span], *, is_dense: bool = False
    ) -> RailSpace:
        """It steps over what is `taken`, and over the locked subnets of the other groups."""
        ids = {scheme.ipoib_id(compute, rail) for rail in range(1, compute.rails + 1)}
        rails = product(
            range(1, compute.planes + 1), range(1, compute.rails + 1), compute.numbering.pods
        )
        ids.update(starmap(scheme.rail_id, rails if compute.rails_are_bridged else ()))
        locked = self.spec.built.rail_subnets if self.spec.groups[1:] else {}
        others = (prefix for id_, prefix in locked.items() if id_ not in ids)
        blocks = self._blocks[Network.EAST_WEST].without([*taken, *others])
        pool = rail_pools(self.spec.with_rails, self.prefixes[Network.EAST_WEST])[compute.number]
        own = self.rail_spaces[compute.number] = RailSpace(compute, pool, blocks, is_dense=is_dense)
        return own

    def _rails_fit(self, demand: Demand) -> bool:
        taken: list[Span] = []
        for compute in self.spec.with_rails:
            own = self.rail_space(compute, taken)
            sizes = (own.ipoib(rail).size for _, rail, _ in own.rails)
            if compute.rails_on_infiniband and min(sizes) < subnet_size(compute.design_slots, 1):
                return False
            taken += own.taken(demand.loopback_slots)
        return True

    def _end_of_pods(self, network: Network) -> int:
        """The last address of any pod's. Each group's follow those of the one before."""
        places = {pod.compute: pod.place for pod in self.spec.pods.values()}
        pods: list[Span] = []
        arms: list[Span] = []
        for compute, last in places.items():
            room = self.rooms[compute.number]
            self._of_pods[network, compute.number] = self._blocks[network].without([*pods, *arms])
            kinds = [kind for kind in room.sizes if kind.network is network]
            first = min(self._pod_prefix(kind, compute, 0).first for kind in kinds)
            pods.append(
                Span(first, max(self._pod_prefix(kind, compute, last).last for kind in kinds))
            )
            if network is Network.OOB and room.arm_subnet_size:
                lowest, highest = (
                    self._pod_prefix(scheme.ARM_SIDES, compute, n) for n in (last, 0)
                )
                arms.append(Span(lowest.first, highest.last))
        if arms and max(pods).last >= min(arms).first:
            raise PoolFullError(network)
        return max(pods + arms).last

    def _pool(self, network: Network) -> range:
        return addresses_in(self.prefixes[network])

    def _loopback_block(self, fabric: FabricId, block: int) -> Prefix:
        if fabric.plane:
            return self.rail_spaces[fabric.compute].loopbacks(fabric.plane, block)
        return self._blocks[fabric.network].loopbacks(self.prefixes[fabric.network], block)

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
