"""`acceptance/kubernetes/`: pods for the RDMA test, and NCCL jobs over the rails and NVLink."""

from collections.abc import Iterator, Sequence
from importlib import resources
from itertools import groupby

from aifactory_iac.emit.folder import File
from aifactory_iac.emit.readable_yaml import dump_readable
from aifactory_iac.emit.yaml_text import HEADING
from aifactory_iac.intent.kubernetes.acceptance_pods import nvlink_jobs, rail_job, rdma_pods
from aifactory_iac.plan import Device, Plan


def files(plan: Plan, partition: str, nodes: Sequence[Device]) -> Iterator[File]:
    """For the nodes of one InfiniBand partition, or for all."""
    program = (resources.files(__name__) / "all_reduce.py.in").read_text(encoding="utf-8")
    prefix = f"-{partition.lower().replace('_', '-')}" if partition else ""
    for pod, members in groupby(nodes, lambda node: node.pod):
        suffix, own = f"{prefix}-pod{pod:02}", list(members)
        tests = {
            "rdma": [rdma_pods(plan, f"rdma{suffix}", own)] if plan.blueprint.rails else [],
            "nccl": rail_job(plan, f"nccl{suffix}", own, program),
            "nvlink": nvlink_jobs(plan, f"nvlink{suffix}", own, program),
        }
        for test, objects in tests.items():
            if objects:
                text = HEADING + "---\n".join(map(dump_readable, objects))
                yield File(f"acceptance/kubernetes/{test}/{test}{suffix}.yaml", text)
