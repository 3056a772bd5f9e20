"""What kubeadm needs to know of the cluster. The role adds what is a host's own."""

from aifactory_iac.common.addresses import Prefix, dotted_quad
from aifactory_iac.common.trees import Tree
from aifactory_iac.plan import KubernetesCluster

_VERSION = "v1.34.3"
_MOST_PODS = 110
_NOT_FOR_PODS = 4
"""Of a node's prefix: its first and last address, and the CNI's own two."""
_ADMISSION_POLICIES = {
    "feature-gates": "MutatingAdmissionPolicy=true",
    "runtime-config": "admissionregistration.k8s.io/v1beta1=true",
}
"""They give pods their NCCL settings, and are off by default while they are in beta."""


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
