"""The leaves, spines and cores of the east-west planes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from aifactory_iac.plan import Network
from aifactory_iac.planner.shape import Clos, DoesNotFitError, Fabric, FabricId, Series, ceil_div
from aifactory_iac.planner.sizing import clos
from aifactory_iac.site import ComputeGroup


def planes(groups: Iterable[ComputeGroup]) -> Iterator[Fabric]:
    earlier: dict[Series, int] = {}
    for compute in groups:
        assert compute.server.east_west is not None
        switch, gbps = compute.east_west_switch, compute.server.east_west.gbps
        try:
            tiers = _plane(compute)
        except DoesNotFitError as error:
            raise DoesNotFitError(error.cause, compute=compute) from None
        for plane in range(1, compute.planes + 1):
            id_ = FabricId(Network.EAST_WEST, plane, compute.number)
            yield (fabric := Fabric(id_, switch, switch, gbps, tiers, None, compute, earlier))
        ends = sorted(
            (run.series, fabric.place(run.series, run.numbers[-1]) + 1) for run in tiers.runs()
        )
        earlier = earlier | dict(ends)


def most_in_a_pod(compute: ComputeGroup) -> tuple[int, int]:
    """The leaves and spines of one plane that can bear one pod's number."""
    rule, per_block, per_pod = _rule(compute)
    assert compute.architecture.east_west is not None
    rails = per_block if compute.architecture.east_west.groups_by_rail else 1
    groups = rails * ceil_div(per_pod // rails, rule.group_leaves)
    return max(2, per_pod), max(rule.uplinks, groups * rule.group_spines)


def _rule(compute: ComputeGroup) -> tuple[clos.Rule, int, int]:
    """The rule, and the leaves of a block of nodes and of a pod."""
    design, adapters = compute.architecture.east_west, compute.server.east_west
    assert design is not None
    assert adapters is not None
    per_block = adapters.count // design.rails_per_leaf
    blocks = compute.architecture.nodes_per_pod // design.nodes_per_leaf
    switch, pod = compute.east_west_switch, compute.pod_of(0)
    rule = clos.Rule(
        "east-west", design.leaf_uplinks, switch, adapters.gbps, is_non_blocking=True, pod=pod
    )
    if design.groups_by_rail:
        rule = replace(rule, most_in_a_group=blocks)
    return rule, per_block, blocks * per_block


def _plane(compute: ComputeGroup) -> Clos:
    design, units, nodes = (
        compute.architecture.east_west,
        compute.design_units,
        compute.design_slots,
    )
    assert design is not None
    rule, per_block, per_pod = _rule(compute)
    if units <= design.pair_up_to_units and compute.rails > 1:
        return rule.pair(nodes * ceil_div(compute.rails, 2))
    count = ceil_div(nodes, design.nodes_per_leaf) * per_block
    leaves = clos.runs_by_pod(count, per_pod, compute.numbering.pods)
    if units < (design.three_tiers_from_units or units + 1) and (two := rule.two_tiers(leaves)):
        return two
    if not design.groups_by_rail:
        return rule.three_tiers(rule.grouped(leaves))
    rails = (
        run._replace(numbers=run.numbers[n::per_block]) for run in leaves for n in range(per_block)
    )
    return rule.three_tiers([group for rail in rails for group in rule.grouped([rail])])
