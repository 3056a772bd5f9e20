"""The pods of the acceptance tests. They hold the rails, which a worker itself does not."""

from collections.abc import Sequence

from aifactory_iac.intent.acceptance import (
    PASS_PERCENT,
    RING_SETTINGS,
    bus_gbytes,
    rail_tests,
    traffic_class,
)
from aifactory_iac.intent.kubernetes.nodes import node_name
from aifactory_iac.intent.kubernetes.objects import manifest
from aifactory_iac.intent.tree import Tree
from aifactory_iac.plan import Device, Plan

_NAMESPACE = "default"
_IMAGE = "nvcr.io/nvidia/pytorch:25.10-py3"
_TIME_LIMIT_SECONDS = 1800


def rdma_pods(plan: Plan, name: str, nodes: Sequence[Device]) -> Tree:
    """One on each node, which waits for `rdma.sh`."""
    labels = {"app": "aifactory-rdma", "aifactory/test": name}
    template = _template(plan, nodes, labels, {"command": ["sleep", "infinity"]})
    template["spec"]["terminationGracePeriodSeconds"] = 0
    selector = {"matchLabels": labels}
    return manifest("apps/v1", "DaemonSet", name, _NAMESPACE, selector=selector, template=template)


def nccl_job(plan: Plan, name: str, nodes: Sequence[Device], program: str) -> list[Tree]:
    gpus, labels = plan.blueprint.server.gpus, {"app": "aifactory-nccl", "aifactory/test": name}
    settings = {
        **RING_SETTINGS,
        **({"NCCL_IB_TC": own} if (own := traffic_class(plan)) else {}),
        "NCCL_SOCKET_IFNAME": "=eth0",
        "EXPECTED_GBYTES": bus_gbytes(plan),
        "PASS_PERCENT": PASS_PERCENT,
    }
    launcher = (
        f"exec torchrun --nnodes={len(nodes)} --nproc-per-node={gpus}"
        f' --node-rank="$JOB_COMPLETION_INDEX" --master-addr={name}-0.{name} /test/all_reduce.py'
    )
    container = {
        "command": ["sh", "-c", launcher],
        "env": [{"name": key, "value": str(value)} for key, value in settings.items()],
        "volumeMounts": [
            {"name": "test", "mountPath": "/test"},
            {"name": "shm", "mountPath": "/dev/shm"},
        ],
    }
    template = _template(plan, nodes, labels, container, {"nvidia.com/gpu": gpus})
    template["spec"] |= {
        "restartPolicy": "Never",
        "subdomain": name,
        "volumes": [
            {"name": "test", "configMap": {"name": name}},
            {"name": "shm", "emptyDir": {"medium": "Memory"}},
        ],
    }
    job = {
        "completionMode": "Indexed",
        "completions": len(nodes),
        "parallelism": len(nodes),
        "backoffLimit": 0,
        "activeDeadlineSeconds": _TIME_LIMIT_SECONDS,
        "template": template,
    }
    service = {"clusterIP": "None", "selector": dict(labels), "publishNotReadyAddresses": True}
    return [
        manifest("v1", "ConfigMap", name, _NAMESPACE) | {"data": {"all_reduce.py": program}},
        manifest("v1", "Service", name, _NAMESPACE, **service),
        manifest("batch/v1", "Job", name, _NAMESPACE, **job),
    ]


def _template(
    plan: Plan, nodes: Sequence[Device], labels: Tree, container: Tree, more: Tree | None = None
) -> Tree:
    """A pod with every rail, under the port's name in the plan."""
    rails, blueprint = rail_tests(plan), plan.blueprint
    is_bridged = plan.site.east_west.addressing != "routed" and not blueprint.rails_on_infiniband
    suffix = f"-pod{nodes[0].pod}" if is_bridged else ""
    networks = ", ".join(f"{rail.rail}{suffix}@{rail.interface}" for rail in rails)
    vendor = "rdma" if blueprint.rails_on_infiniband else "nvidia.com"
    limits = {f"{vendor}/{rail.rail.replace('-', '_')}": 1 for rail in rails} | (more or {})
    own = {
        "name": "test",
        "image": _IMAGE,
        **container,
        "resources": {"limits": limits},
        "securityContext": {"capabilities": {"add": ["IPC_LOCK"]}},
    }
    names = [node_name(node.name) for node in nodes]
    chosen = {"key": "kubernetes.io/hostname", "operator": "In", "values": names}
    terms = {"nodeSelectorTerms": [{"matchExpressions": [chosen]}]}
    annotations = {"annotations": {"k8s.v1.cni.cncf.io/networks": networks}} if rails else {}
    return {
        "metadata": {"labels": dict(labels), **annotations},
        "spec": {
            "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}},
            "containers": [own],
        },
    }
