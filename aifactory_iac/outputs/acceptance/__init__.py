"""`acceptance/`: an RDMA test for each rail, and an NCCL job for each scheduler, by group."""

from collections.abc import Iterable, Iterator, Sequence
from importlib import resources
from itertools import groupby

from aifactory_iac.intent.acceptance import (
    NVLINK_GBYTES,
    PASS_PERCENT,
    Group,
    RailTest,
    bus_gbytes,
    groups,
    nvlink_domains,
    pairs,
    present,
    rail_rings,
    rail_tests,
    slurm_jobs,
    traffic_class,
)
from aifactory_iac.intent.kubernetes.acceptance_pods import nvlink_jobs, rail_job, rdma_pods
from aifactory_iac.intent.kubernetes.nodes import node_name
from aifactory_iac.intent.slurm import in_band_address, partitions
from aifactory_iac.outputs.files import File
from aifactory_iac.outputs.slurm import hostlist
from aifactory_iac.outputs.yaml_text import HEADING, dump_readable
from aifactory_iac.plan import Device, Plan
from aifactory_iac.site import ComputeGroup


def files(plan: Plan) -> Iterator[File]:
    for compute in plan.compute_groups:
        folder = f"acceptance/groups/{compute.numbering.id}" if compute.number else "acceptance"
        if compute.server.gpus:
            yield from (File(f"{folder}/{path}", text) for path, text in _files_of(plan, compute))


def _files_of(plan: Plan, compute: ComputeGroup) -> Iterator[File]:
    every_group = groups(plan, compute)
    if rails := rail_tests(plan, compute):
        yield File("rdma.sh", _script("rdma.sh"))
        yield _table("rails", RailTest._fields, rails)
        columns = ("round", "one", "one_host", "other", "other_host")
        yield _table("pairs", columns, _pairs(plan, every_group))
    for group in every_group:
        suffix = f"-{group.partition}" if group.partition else ""
        nodes = present(plan, group.nodes)
        if group.scheduler == "slurm":
            for number, members in enumerate(j for j in slurm_jobs(plan, nodes) if len(j) > 1):
                name = f"nccl{suffix}.{number + 1}" if number else f"nccl{suffix}"
                yield File(f"slurm/{name}.sbatch", _batch_job(plan, compute, members))
        elif group.scheduler == "kubernetes":
            yield from _kubernetes_files(plan, compute, group.partition, nodes)


def _source(name: str) -> str:
    return (resources.files(__name__) / name).read_text(encoding="utf-8")


def _script(name: str, **values: object) -> str:
    text = _source(name).replace("\n", f"\n{HEADING}", 1)
    for key, value in {"PASS_PERCENT": PASS_PERCENT, **values}.items():
        text = text.replace(f"@{key}@", str(value))
    return text


def _table(name: str, columns: Iterable[str], rows: Iterable[Iterable[object]]) -> File:
    lines = (f"{','.join(map(str, row))}\n" for row in (columns, *rows))
    return File(f"{name}.csv", "".join(lines))


def _pairs(plan: Plan, every_group: list[Group]) -> Iterator[tuple[object, ...]]:
    for group in every_group:
        for number, one, other in pairs(plan, group):
            yield number, *_end(plan, group, one), *_end(plan, group, other)


def _end(plan: Plan, group: Group, node: Device) -> tuple[str, str]:
    if group.scheduler == "kubernetes":
        return node_name(node.name), "pod"
    return node.name, in_band_address(plan, node)


def _node_sets(sets: list[list[Device]]) -> str:
    """The items of a shell array, each a host list."""
    items = "".join(f"    '{hostlist(n.name for n in nodes)}'\n" for nodes in sets)
    return items and f"\n{items}"


def _batch_job(plan: Plan, compute: ComputeGroup, nodes: list[Device]) -> str:
    gpus = compute.server.gpus
    # Only newer releases of nccl-tests can split by anything but a mask.
    is_mask = gpus.bit_count() == 1
    split = f"NCCL_TESTS_SPLIT_MASK={gpus - 1:#x}" if is_mask else f'NCCL_TESTS_SPLIT="MOD {gpus}"'
    # The default partition goes unnamed, since `slurm_settings` may give it another name.
    named = (own.name for own in partitions(plan)[1:] if own.compute is compute)
    return _script(
        "nccl.sbatch",
        PARTITION="".join(f"\n#SBATCH --partition={name}" for name in named),
        NODES=len(nodes),
        NODE_LIST=hostlist(node.name for node in nodes),
        GPUS=gpus,
        SPLIT=split,
        TRAFFIC_CLASS=traffic_class(compute),
        RAIL_GBYTES=bus_gbytes(plan, compute),
        RAIL_RINGS=_node_sets(rail_rings(plan, nodes)),
        NVLINK_GBYTES=NVLINK_GBYTES,
        NVLINK_DOMAINS=_node_sets(nvlink_domains(plan, nodes)),
    )


def _kubernetes_files(
    plan: Plan, compute: ComputeGroup, partition: str, nodes: Sequence[Device]
) -> Iterator[File]:
    """For the nodes of one InfiniBand partition, or for all."""
    program = (resources.files(__name__) / "all_reduce.py.in").read_text(encoding="utf-8")
    prefix = f"-{partition.lower().replace('_', '-')}" if partition else ""
    for pod, members in groupby(nodes, lambda node: node.pod):
        suffix, own = f"{prefix}-pod{pod:02}", list(members)
        tests = {
            "rdma": [rdma_pods(plan, compute, f"rdma{suffix}", own)] if compute.rails else [],
            "nccl": rail_job(plan, compute, f"nccl{suffix}", own, program),
            "nvlink": nvlink_jobs(plan, compute, f"nvlink{suffix}", own, program),
        }
        for test, objects in tests.items():
            if objects:
                text = HEADING + "---\n".join(map(dump_readable, objects))
                yield File(f"kubernetes/{test}/{test}{suffix}.yaml", text)
