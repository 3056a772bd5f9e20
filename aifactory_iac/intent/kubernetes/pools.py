"""A node pool for each compute group that has Kubernetes workers."""

from collections import defaultdict
from typing import NamedTuple

from aifactory_iac.plan import Device, Plan
from aifactory_iac.plan.plan import cached_per_plan
from aifactory_iac.site import ComputeGroup

GROUP = "aifactory/group"
WORKER = "aifactory/worker"


class NodePool(NamedTuple):
    """Its names follow from its own group alone, so no other group's coming or going moves them."""

    compute: ComputeGroup
    workers: list[Device]

    @property
    def id(self) -> str:
        return self.compute.numbering.id

    @property
    def mark(self) -> str:
        """Its value of `WORKER`. What selects the first pool thus never selects a later one."""
        return f"group-{self.id}" if self.compute.number else "true"

    def named(self, name: str) -> str:
        """One of its objects or files."""
        return self.compute.suffixed(name)


@cached_per_plan
def node_pools(plan: Plan) -> list[NodePool]:
    """The oldest comes first."""
    workers = defaultdict(list)
    for node in plan.nodes_of("kubernetes"):
        workers[node.compute].append(node)
    return [NodePool(own, workers[own.name]) for own in plan.compute_groups if own.name in workers]


def gpu_pools(plan: Plan) -> list[NodePool]:
    """The first takes the pods that name no group."""
    return [pool for pool in node_pools(plan) if pool.compute.server.gpus]


def rail_pools(plan: Plan) -> list[NodePool]:
    return [pool for pool in node_pools(plan) if pool.compute.rails]
