"""Each worker's labels."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from aifactory_iac.common.networks import TIERS, Role
from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.kubernetes import manifest
from aifactory_iac.intent.kubernetes.pools import GROUP, WORKER, node_pools
from aifactory_iac.plan import Network, Plan, Purpose

POD = "aifactory/pod"
_RACK = "aifactory/rack"
# NVIDIA Topograph's names, which schedulers such as Kueue are commonly set up for.
_TIER = "fabric.topograph.run/tier-{}"
_NVLINK_DOMAIN = "accelerator.topograph.run/domain"


def node_name(host: str) -> str:
    return host.lower()


def nodes(plan: Plan) -> Iterator[Tree]:
    above = _switches_above(plan)
    for pool in node_pools(plan):
        for node in pool.workers:
            labels = {WORKER: pool.mark, GROUP: pool.id, POD: str(node.pod), _RACK: node.rack}
            switch, tier = above.get(node.name), 0
            while switch:
                labels[_TIER.format(tier)] = switch
                switch, tier = above.get(switch), tier + 1
            if pool.compute.has_nvlink_racks:
                labels[_NVLINK_DOMAIN] = node.rack
            document = manifest("v1", "Node", node_name(node.name))
            document["metadata"]["labels"] = labels
            yield document


def _switches_above(plan: Plan) -> dict[str, str]:
    """For each device, the first switch one tier up, which stands for all that are parallel to it.

    A node's is its leaf on the first rail, or on north-south if it has no rails.
    """
    upward = set(pairwise((Role.NODE, *TIERS)))
    on_the_bond = {node.name for node in plan.nodes if not plan.compute_of(node).rails}
    fabric = Purpose.FABRIC
    candidates: dict[str, dict[str, None]] = defaultdict(dict)
    for cable in plan.cables:
        is_bond = cable.a_device in on_the_bond and cable.network is Network.NORTH_SOUTH
        if cable.purpose is fabric or cable.rail == 1 or is_bond:
            candidates[cable.a_device][cable.b_device] = None
    above = {}
    for name, switches in candidates.items():
        role = plan.device[name].role
        if first := next((s for s in switches if (role, plan.device[s].role) in upward), None):
            above[name] = first
    return above
