"""The pods of the acceptance tests. They hold the rails, which a worker itself does not.

They bring no NCCL tuning, name service or IMEX claim: they get what a user's pod gets.
"""

from collections.abc import Sequence
from itertools import groupby

from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.acceptance import NVLINK_GBYTES, PASS_PERCENT, bus_gbytes
from aifactory_iac.intent.kubernetes import manifest
from aifactory_iac.intent.kubernetes.admission import GPU
from aifactory_iac.intent.kubernetes.nodes import node_name
from aifactory_iac.intent.kubernetes.pod_defaults import JOBS, NETWORKS
from aifactory_iac.intent.kubernetes.pools import GROUP
from aifactory_iac.intent.kubernetes.rails import rail_networks, rail_resources
from aifactory_iac.intent.nodes import job_environment
from aifactory_iac.plan import Device, Plan
from aifactory_iac.site import ComputeGroup

_NAMESPACE = "default"
_PYTORCH = "nvcr.io/nvidia/pytorch:25.10-py3"
_PERFTEST = "nvcr.io/nvidia/doca/doca:full-rt-cuda13.0.0-3.4.0-runtime-host"
"""NVIDIA's Launch Kit runs perftest with CUDA in it, with our release of the Network Operator."""
_TIME_LIMIT_SECONDS = 1800


def rdma_pods(plan: Plan, compute: ComputeGroup, name: str, nodes: Sequence[Device]) -> Tree:
    """One on each node, which waits for `rdma.sh`."""
    labels = {"app": "aifactory-rdma", "aifactory/test": name}
    container = {"image": _PERFTEST, "command": ["sleep", "infinity"]}
    template = _template(compute, nodes, labels, container)
    template["spec"]["terminationGracePeriodSeconds"] = 0
    _add_rails(plan, compute, template, nodes[0].pod)
    selector = {"matchLabels": labels}
    return manifest("apps/v1", "DaemonSet", name, _NAMESPACE, selector=selector, template=template)


def rail_job(
    plan: Plan, compute: ComputeGroup, name: str, nodes: Sequence[Device], program: str
) -> list[Tree]:
    if len(nodes) < 2:
        return []
    settings: Tree = {
        "OVER": "rails" if compute.rails else "bond",
        "EXPECTED_GBYTES": bus_gbytes(plan, compute),
    }
    if compute.has_nvlink_racks:
        # Between the trays of a rack, NVLink would take the traffic off the rails.
        settings["NCCL_MNNVL_ENABLE"] = 0
    job = _job(plan, compute, name, nodes, name, settings)
    _add_rails(plan, compute, job["spec"]["template"], nodes[0].pod)
    return [_program(name, program), job]


def nvlink_jobs(
    plan: Plan, compute: ComputeGroup, name: str, nodes: Sequence[Device], program: str
) -> list[Tree]:
    """One for the trays that each rack has. With no rails, only NVLink can make it pass."""
    if not compute.has_nvlink_racks:
        return []
    settings = {"OVER": "nvlink", "EXPECTED_GBYTES": NVLINK_GBYTES}
    racks = (list(trays) for _, trays in groupby(nodes, lambda node: node.rack))
    jobs = [
        _job(plan, compute, f"{name}-{number}", trays, name, settings)
        for number, trays in enumerate(racks, 1)
        if len(trays) > 1
    ]
    return [_program(name, program), *jobs] if jobs else []


def _program(name: str, text: str) -> Tree:
    return manifest("v1", "ConfigMap", name, _NAMESPACE) | {"data": {"all_reduce.py": text}}


def _job(
    plan: Plan,
    compute: ComputeGroup,
    name: str,
    nodes: Sequence[Device],
    program: str,
    settings: Tree,
) -> Tree:
    defaults = job_environment(plan, compute, in_pod=True).items()
    lines = " ".join(f"{key}={value}" for key, value in defaults if key.startswith("NCCL_"))
    launcher = (
        f"for line in {lines}; do\n"
        '  grep -qsx "$line" /etc/nccl.conf || { echo "FAILED: pods do not get $line"; exit 1; }\n'
        "done\n"
        f"exec torchrun --nnodes={len(nodes)} --nproc-per-node={compute.server.gpus}"
        f' --node-rank="$JOB_COMPLETION_INDEX" --master-addr={name}-0.{JOBS} /test/all_reduce.py\n'
    )
    variables = settings | {"PASS_PERCENT": PASS_PERCENT}
    container = {
        "image": _PYTORCH,
        "command": ["sh", "-c", launcher],
        "env": [{"name": key, "value": str(value)} for key, value in variables.items()],
        "volumeMounts": [
            {"name": "test", "mountPath": "/test"},
            {"name": "shm", "mountPath": "/dev/shm"},
        ],
    }
    template = _template(
        compute, nodes, {"app": "aifactory-nccl", "aifactory/test": name}, container
    )
    template["spec"] |= {
        "restartPolicy": "Never",
        "volumes": [
            {"name": "test", "configMap": {"name": program}},
            {"name": "shm", "emptyDir": {"medium": "Memory"}},
        ],
    }
    return manifest(
        "batch/v1",
        "Job",
        name,
        _NAMESPACE,
        completionMode="Indexed",
        completions=len(nodes),
        parallelism=len(nodes),
        backoffLimit=0,
        activeDeadlineSeconds=_TIME_LIMIT_SECONDS,
        template=template,
    )


def _template(
    compute: ComputeGroup, nodes: Sequence[Device], labels: Tree, container: Tree
) -> Tree:
    """A pod with all of a node's GPUs."""
    own = {
        "name": "test",
        **container,
        "resources": {"limits": {GPU: compute.server.gpus}},
        "securityContext": {"capabilities": {"add": ["IPC_LOCK"]}},
    }
    names = [node_name(node.name) for node in nodes]
    chosen = {"key": "kubernetes.io/hostname", "operator": "In", "values": names}
    terms = {"nodeSelectorTerms": [{"matchExpressions": [chosen]}]}
    return {
        "metadata": {"labels": dict(labels)},
        "spec": {
            "nodeSelector": {GROUP: compute.numbering.id},
            "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}},
            "containers": [own],
        },
    }


def _add_rails(plan: Plan, compute: ComputeGroup, template: Tree, pod: int) -> None:
    if compute.rails:
        template["metadata"]["annotations"] = {NETWORKS: rail_networks(plan, compute, f"pod{pod}")}
        limits = template["spec"]["containers"][0]["resources"]["limits"]
        limits |= dict.fromkeys(rail_resources(plan, compute), 1)
