"""What installs the cluster: kubeadm's config, and then the Helm releases in their order."""

from collections.abc import Iterator
from typing import NamedTuple

from aifactory_iac.common.addresses import Prefix, dotted_quad
from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.kubernetes.pools import gpu_pools, rail_pools
from aifactory_iac.plan import KubernetesCluster, Plan

_VERSION = "v1.34.3"
_MOST_PODS = 110
_NOT_FOR_PODS = 4
"""Of a node's prefix: its first and last address, and the CNI's own two."""
_ADMISSION_POLICIES = {
    "feature-gates": "MutatingAdmissionPolicy=true",
    "runtime-config": "admissionregistration.k8s.io/v1beta1=true",
}
"""They give pods their NCCL settings, and are off by default while they are in beta."""
_NVIDIA = "https://helm.ngc.nvidia.com/nvidia"
_CONTROL_PLANE = {"node-role.kubernetes.io/control-plane": ""}


def kubeadm_config(name: str, cluster: KubernetesCluster) -> list[Tree]:
    node_mask = {"name": "node-cidr-mask-size", "value": str(cluster.node_length)}
    api_flags = [{"name": name, "value": value} for name, value in _ADMISSION_POLICIES.items()]
    return [
        {
            "apiVersion": "kubeadm.k8s.io/v1beta4",
            "kind": "ClusterConfiguration",
            "clusterName": name,
            "kubernetesVersion": _VERSION,
            "controlPlaneEndpoint": f"{dotted_quad(cluster.api_address)}:6443",
            "networking": {
                "podSubnet": str(cluster.pod_subnet),
                "serviceSubnet": str(cluster.service_subnet),
            },
            "apiServer": {"extraArgs": api_flags},
            "controllerManager": {"extraArgs": [node_mask]},
        },
        {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "cgroupDriver": "systemd",
            "maxPods": min(_MOST_PODS, Prefix(0, cluster.node_length).size - _NOT_FOR_PODS),
            # Pods still get no swap, and the host keeps what it has.
            "failSwapOn": False,
        },
    ]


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


def releases(plan: Plan, cluster: KubernetesCluster) -> Iterator[tuple[Release, Tree]]:
    # Tunnels keep the pods' subnet out of the fabric, and Multus needs its own CNI file left alone.
    cilium = {"routingMode": "tunnel", "ipam": {"mode": "kubernetes"}, "cni": {"exclusive": False}}
    yield CILIUM, cilium
    if cluster.load_balancers:
        # Only the control plane is in the load balancers' subnet.
        speaker = {"nodeSelector": _CONTROL_PLANE, "ignoreExcludeLB": True}
        yield METALLB, {"speaker": speaker | {"frr": {"enabled": False}}}
    # On the host's network, the DCGM exporter is where Prometheus asks a Slurm node too.
    exporter = {"dcgmExporter": {"hostNetwork": True}}
    if gpu_pools(plan):
        yield GPU_OPERATOR, {"driver": {"enabled": False}, "cdi": {"enabled": True}} | exporter
    if on_infiniband := [pool.compute.rails_on_infiniband for pool in rail_pools(plan)]:
        yield NETWORK_OPERATOR, _network_operator(ethernet=not all(on_infiniband))
    if any(pool.compute.has_nvlink_racks for pool in gpu_pools(plan)):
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
