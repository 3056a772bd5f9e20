"""One compute group's part of the east-west pool.

Each group cuts the whole pool into its planes and rails, so that a node's routes never change when
another group comes. In each rail it starts in a lane of its own, and steps over earlier groups.
"""

from collections.abc import Iterator, Mapping, Sequence

from aifactory_iac.common.addresses import Prefix, power_of_two
from aifactory_iac.plan import Network, Rail
from aifactory_iac.planner.addressing import scheme
from aifactory_iac.planner.addressing.blocks import Blocks, PoolFullError, Span, addresses_in
from aifactory_iac.planner.addressing.pod_room import subnet_size
from aifactory_iac.planner.shape import FabricId
from aifactory_iac.site import ComputeGroup

_LANE_BITS = 5
"""The lanes lie in the first 32nd of the pool, which is the smallest rail that a design has."""
_LOOPBACK_LANE_SHARE = 8


def rail_pools(groups: Sequence[ComputeGroup], pool: Prefix) -> dict[int, Prefix]:
    """By group. In a pool that was widened, locked ones keep their part, and new ones go beside."""
    locked = {own.number: own.numbering.rail_pool for own in groups if own.numbering.rail_pool}
    kept = {n: own for n, own in locked.items() if own.length > pool.length and own.overlaps(pool)}
    halves = (pool.part(half, 2) for half in (0, 1) if kept and len(kept) == len(locked))
    new = next((half for half in halves if not any(map(half.overlaps, kept.values()))), pool)
    return {
        own.number: kept.get(own.number, pool if own.number in locked else new) for own in groups
    }


class RailSpace:
    def __init__(
        self, compute: ComputeGroup, pool: Prefix, blocks: Blocks, *, is_dense: bool = False
    ) -> None:
        design = compute.architecture.east_west
        assert design is not None
        self.compute, self.pool = compute, pool
        if pool.size < 2 * compute.planes * power_of_two(compute.rails):
            raise PoolFullError(Network.EAST_WEST)
        self.leaf_nodes = design.nodes_per_leaf
        self.block_nodes = 1 if is_dense else self.leaf_nodes
        self.ipoib_size = scheme.LARGEST_IPOIB_RAIL
        planes, rails = range(1, compute.planes + 1), range(1, compute.rails + 1)
        self.rails = tuple(Rail(p, r, self.rail_prefix(p, r)) for p in planes for r in rails)
        self._blocks = blocks if is_dense else blocks.without(self._before_its_lane())

    def _before_its_lane(self) -> Iterator[Span]:
        """Half way in, then a quarter, three quarters and so on: that leaves the most room."""
        place = int(f"{self.compute.number:0{_LANE_BITS}b}"[::-1], 2)
        if lane := place * self.pool.size >> 2 * _LANE_BITS:
            yield from (Span(own.first, own.first + lane - 1) for _, _, own in self.rails)
            for plane in range(1, self.compute.planes + 1):
                top = self.plane_prefix(plane).last
                yield Span(top - lane // _LOOPBACK_LANE_SHARE + 1, top)

    @property
    def summary_size(self) -> int:
        return min(2 * power_of_two(self.leaf_nodes), self.rails[0].prefix.size)

    def plane_prefix(self, plane: int) -> Prefix:
        return self.pool.part(plane - 1, self.compute.planes)

    def rail_prefix(self, plane: int, rail: int) -> Prefix:
        return self.plane_prefix(plane).part(rail - 1, self.compute.rails)

    def block(self, plane: int, rail: int, node: int) -> Prefix:
        """Routed: the /31s of a fixed block of nodes, which a leaf announces as one."""
        size = 2 * power_of_two(self.block_nodes)
        return self._in_rail(plane, rail, size, node // self.block_nodes)

    def bridged(self, plane: int, rail: int, pod: int) -> Prefix:
        """The VLAN of the group's `pod`th pod, from 0."""
        nodes = self.compute.architecture.nodes_per_pod
        return self._in_rail(plane, rail, subnet_size(nodes, max(2, nodes // self.leaf_nodes)), pod)

    def ipoib(self, rail: int) -> Prefix:
        return self._blocks.largest(self.rail_prefix(1, rail), self.ipoib_size)

    def loopbacks(self, plane: int, block: int) -> Prefix:
        return self._blocks.loopbacks(self.plane_prefix(plane), block)

    def loopbacks_taken(self, highest_slots: Mapping[FabricId, int]) -> dict[int, Span]:
        """By plane."""
        return {
            plane: Span(
                self.loopbacks(plane, slot // scheme.LOOPBACK_BLOCK).first,
                self.loopbacks(plane, 0).last,
            )
            for (_, plane, compute), slot in highest_slots.items()
            if plane and compute == self.compute.number
        }

    def taken(self, highest_slots: Mapping[FabricId, int]) -> list[Span]:
        """What it has at its full size. Raises `PoolFullError` if that does not fit."""
        loopbacks = self.loopbacks_taken(highest_slots)
        spans = [self._span(plane, rail) for plane, rail, _ in self.rails]
        for (plane, _, _), span in zip(self.rails, spans, strict=True):
            if plane in loopbacks and span.last >= loopbacks[plane].first:
                raise PoolFullError(Network.EAST_WEST)
        return [*spans, *loopbacks.values()]

    def _span(self, plane: int, rail: int) -> Span:
        compute = self.compute
        if compute.rails_on_infiniband:
            return Span(self.ipoib(rail).first, self.ipoib(rail).last)
        if compute.rails_are_bridged:
            return Span(
                self.bridged(plane, rail, 0).first,
                self.bridged(plane, rail, compute.design_pods - 1).last,
            )
        node = compute.design_slots - 1
        last = self.block(plane, rail, node).first + 2 * (node % self.block_nodes) + 1
        return Span(self.block(plane, rail, 0).first, last)

    def _in_rail(self, plane: int, rail: int, size: int, number: int) -> Prefix:
        within = addresses_in(self.rail_prefix(plane, rail))
        return Prefix.sized(self._blocks.up(within, size, number), size)


def whose(compute: ComputeGroup, purpose: str) -> str:
    return f"{purpose} of {compute.name}" if compute.number else purpose
