"""The Helm releases, in the order of their installation, and their values."""

from collections.abc import Iterator
from typing import NamedTuple

from aifactory_iac.common.trees import Tree
from aifactory_iac.plan import KubernetesCluster, Plan
from aifactory_iac.site import ComputeGroup

_NVIDIA = "https://helm.ngc.nvidia.com/nvidia"
_CONTROL_PLANE = {"node-role.kubernetes.io/control-plane": ""}


class Release(NamedTuple):
    name: str
    """Also its chart's."""
    repository: str
    version: str
    namespace: str
    kubeadm_only: bool = False
    """An existing cluster has its own."""


CILIUM = Release("cilium", "https://helm.cilium.io", "1.19.6", "kube-system", kubeadm_only=True)
METALLB = Release(
    "metallb", "https://metallb.github.io/metallb", "0.15.3", "metallb-system", kubeadm_only=True
)
GPU_OPERATOR = Release("gpu-operator", _NVIDIA, "v26.3.3", "gpu-operator")
NETWORK_OPERATOR = Release("network-operator", _NVIDIA, "26.4.1", "nvidia-network-operator")
DRA_DRIVER = Release("nvidia-dra-driver-gpu", _NVIDIA, "25.12.0", "nvidia-dra-driver-gpu")


def releases(
    plan: Plan, compute: ComputeGroup, cluster: KubernetesCluster
) -> Iterator[tuple[Release, Tree]]:
    # Tunnels keep the pods' subnet out of the fabric, and Multus needs its own CNI file left alone.
    cilium = {"routingMode": "tunnel", "ipam": {"mode": "kubernetes"}, "cni": {"exclusive": False}}
    yield CILIUM, cilium
    if cluster.load_balancers:
        # Only the control plane is in the load balancers' subnet.
        speaker = {"nodeSelector": _CONTROL_PLANE, "ignoreExcludeLB": True}
        yield METALLB, {"speaker": speaker | {"frr": {"enabled": False}}}
    # On the host's network, the DCGM exporter is where Prometheus asks a Slurm node too.
    exporter = {"dcgmExporter": {"hostNetwork": True}}
    yield GPU_OPERATOR, {"driver": {"enabled": False}, "cdi": {"enabled": True}} | exporter
    if plan.rails:
        yield NETWORK_OPERATOR, _network_operator(ethernet=not compute.rails_on_infiniband)
    if compute.has_nvlink_racks:
        # It runs IMEX, and leaves the GPUs to the GPU Operator's device plugin.
        resources = {"gpus": {"enabled": False}, "computeDomains": {"enabled": True}}
        yield DRA_DRIVER, {"nvidiaDriverRoot": "/", "resources": resources}


def _network_operator(*, ethernet: bool) -> Tree:
    # The GPU Operator brings Node Feature Discovery, and a cluster takes only one.
    values: Tree = {"nfd": {"enabled": False}, "sriovNetworkOperator": {"enabled": ethernet}}
    if ethernet:
        # That plugin would change the adapters' firmware settings, and reboot the node.
        values["sriov-network-operator"] = {"sriovOperatorConfig": {"disablePlugins": ["mellanox"]}}
    return values
