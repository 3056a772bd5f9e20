"""The leaves, spines and cores of one east-west plane."""

from dataclasses import replace

from aifactory_iac.plan import Network
from aifactory_iac.planner.shape import Clos, Fabric, FabricId, Series, ceil_div
from aifactory_iac.planner.sizing import clos
from aifactory_iac.site.spec import SiteSpec


def planes(spec: SiteSpec, units: int) -> tuple[Fabric, ...]:
    if not spec.compute.planes or not (adapters := spec.compute.server.east_west):
        return ()
    switch, plane = spec.compute.east_west_switch, _plane(spec, units)
    return tuple(
        Fabric(FabricId(Network.EAST_WEST, number), switch, switch, adapters.gbps, plane)
        for number in range(1, spec.compute.planes + 1)
    )


def most_in_a_pod(spec: SiteSpec) -> tuple[int, int]:
    """The leaves and spines of one plane that can bear one pod's number."""
    rule, per_block, per_pod = _rule(spec)
    assert spec.compute.architecture.east_west is not None
    by_rail = spec.compute.architecture.east_west.groups_by_rail
    rails = per_block if by_rail else 1
    groups = rails * ceil_div(per_pod // rails, rule.group_leaves)
    return max(2, per_pod), max(rule.uplinks, groups * rule.group_spines)


def _rule(spec: SiteSpec) -> tuple[clos.Rule, int, int]:
    """The rule, and the leaves of a block of nodes and of a pod."""
    architecture = spec.compute.architecture
    design, adapters = architecture.east_west, spec.compute.server.east_west
    assert design is not None
    assert adapters is not None
    per_block = adapters.count // design.rails_per_leaf
    blocks = architecture.nodes_per_pod // design.nodes_per_leaf
    uplinks = design.nodes_per_leaf * design.rails_per_leaf
    switch = spec.compute.east_west_switch
    rule = clos.Rule("east-west", uplinks, switch, adapters.gbps, is_non_blocking=True)
    if design.groups_by_rail:
        rule = replace(rule, most_in_a_group=blocks)
    return rule, per_block, blocks * per_block


def _plane(spec: SiteSpec, units: int) -> Clos:
    design, nodes = (
        spec.compute.architecture.east_west,
        units * spec.compute.architecture.nodes_per_unit,
    )
    assert design is not None
    rule, per_block, per_pod = _rule(spec)
    if units <= design.pair_up_to_units and spec.compute.rails > 1:
        return rule.pair(nodes * ceil_div(spec.compute.rails, 2))
    count = ceil_div(nodes, design.nodes_per_leaf) * per_block
    leaves = clos.runs_by_pod(Series.LEAF, count, per_pod)
    if units < (design.three_tiers_from_units or units + 1) and (two := rule.two_tiers(leaves)):
        return two
    if not design.groups_by_rail:
        return rule.three_tiers(rule.grouped(leaves))
    rails = (
        run._replace(numbers=run.numbers[n::per_block]) for run in leaves for n in range(per_block)
    )
    return rule.three_tiers([group for rail in rails for group in rule.grouped([rail])])
