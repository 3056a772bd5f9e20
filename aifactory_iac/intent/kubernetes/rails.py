"""The rails as secondary networks of pods, for NVIDIA's Network Operator.

A worker leaves its rails without addresses, and each planned address goes to one pod instead.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.kubernetes import manifest
from aifactory_iac.intent.kubernetes.nodes import POD, node_name
from aifactory_iac.intent.kubernetes.pools import WORKER, NodePool, rail_pools
from aifactory_iac.intent.kubernetes.releases import NETWORK_OPERATOR
from aifactory_iac.intent.netplan import MTU
from aifactory_iac.plan import Address, Plan, Rail, Subnet
from aifactory_iac.plan.plan import cached_per_plan
from aifactory_iac.site import ComputeGroup

_NAMESPACE = NETWORK_OPERATOR.namespace
_IMAGES = "nvcr.io/nvidia/mellanox"
_MELLANOX, _IPAM = "mellanox.com/v1alpha1", "nv-ipam.nvidia.com/v1alpha1"
_SRIOV = "sriovnetwork.openshift.io/v1"


class _Port(NamedTuple):
    """One rail of one plane, on every worker of a node pool."""

    node_pool: NodePool
    rail: Rail
    addresses: list[Address]

    @property
    def name(self) -> str:
        """The group comes first, since a pod's number may follow."""
        group = f"{self.node_pool.id}-" if self.node_pool.compute.number else ""
        return f"{group}plane{self.rail.plane}-rail{self.rail.rail}"

    @property
    def resource(self) -> str:
        return self.name.replace("-", "_")

    @property
    def interface(self) -> str:
        return self.addresses[0].interface


def rail_objects(plan: Plan) -> Iterator[tuple[str, list[Tree]]]:
    """Named sets of objects. In the order of the names, each needs only earlier ones."""
    if not rail_pools(plan):
        return
    yield "namespace", [manifest("v1", "Namespace", _NAMESPACE)]
    yield "nic-cluster-policy", [nic_cluster_policy(plan)]
    for node_pool in rail_pools(plan):
        compute = node_pool.compute
        if compute.rails_on_infiniband and not _is_alone(plan, node_pool):
            yield f"nic-node-policy-{node_pool.id}", [_nic_node_policy(plan, node_pool)]
        for port in _ports(plan)[compute.name]:
            name = f"rails-{port.name}" if compute.number else port.name
            if compute.rails_on_infiniband:
                yield name, _ipoib(port)
            elif compute.rails_are_bridged:
                yield name, list(_bridged(plan, port))
            else:
                yield name, _routed(port)


def rail_networks(plan: Plan, compute: ComputeGroup, pod: str) -> str:
    """A pod's annotation for every rail, each under its port's name. `pod` is like `pod1`."""
    suffix = f"-{pod}" if compute.rails_are_bridged else ""
    ports = _ports(plan)[compute.name]
    return ", ".join(f"default/{port.name}{suffix}@{port.interface}" for port in ports)


def rail_resources(plan: Plan, compute: ComputeGroup) -> list[str]:
    vendor = "rdma" if compute.rails_on_infiniband else "nvidia.com"
    return [f"{vendor}/{port.resource}" for port in _ports(plan)[compute.name]]


def image(name: str) -> Tree:
    version = f"network-operator-v{NETWORK_OPERATOR.version}"
    return {"image": name, "repository": _IMAGES, "version": version}


@cached_per_plan
def _ports(plan: Plan) -> dict[str, list[_Port]]:
    """By each compute group's name."""
    return {own.compute.name: _ports_of(plan, own) for own in rail_pools(plan)}


def _ports_of(plan: Plan, node_pool: NodePool) -> list[_Port]:
    by_interface = defaultdict(list)
    for worker in node_pool.workers:
        for address in plan.addresses_of[worker.name]:
            by_interface[address.interface].append(address)
    return [
        _Port(node_pool, rail, addresses)
        for rail in plan.rails[node_pool.compute.name]
        for addresses in by_interface.values()
        if rail.prefix.holds(addresses[0].ip)
    ]


def nic_cluster_policy(plan: Plan) -> Tree:
    """It has no driver: the hosts have their own, which names the ports and sets their QoS."""
    plugins = {"cniPlugins": image("plugins"), "multus": image("multus-cni")}
    spec = {"nvIpam": image("nvidia-k8s-ipam"), "secondaryNetwork": plugins}
    for node_pool in rail_pools(plan):
        if node_pool.compute.rails_on_infiniband:
            plugins["ipoib"] = image("ipoib-cni")
            if _is_alone(plan, node_pool):
                spec |= _rdma_plugin(plan, node_pool)
    return manifest(_MELLANOX, "NicClusterPolicy", "nic-cluster-policy") | {"spec": spec}


def _is_alone(plan: Plan, node_pool: NodePool) -> bool:
    """The cluster's policy acts on every node, and all groups call their first rail `ew1p1`."""
    return node_pool.compute.number == 0 and len(rail_pools(plan)) == 1


def _nic_node_policy(plan: Plan, node_pool: NodePool) -> Tree:
    spec = {"nodeSelector": {WORKER: node_pool.mark}} | _rdma_plugin(plan, node_pool)
    return manifest(_MELLANOX, "NicNodePolicy", f"aifactory-{node_pool.id}") | {"spec": spec}


def _rdma_plugin(plan: Plan, node_pool: NodePool) -> Tree:
    shares = [
        {"resourceName": p.resource, "rdmaHcaMax": 63, "selectors": {"ifNames": [p.interface]}}
        for p in _ports(plan)[node_pool.compute.name]
    ]
    config = json.dumps({"configList": shares})
    return {"rdmaSharedDevicePlugin": image("k8s-rdma-shared-dev-plugin") | {"config": config}}


def _routed(port: _Port) -> list[Tree]:
    pool = manifest(
        _IPAM,
        "CIDRPool",
        port.name,
        _NAMESPACE,
        cidr=str(port.rail.prefix),
        perNodeNetworkPrefix=31,
        gatewayIndex=0,
        routes=[{"dst": str(port.rail.prefix)}],
        nodeSelector=_nodes_where(WORKER, port.node_pool.mark),
        staticAllocations=[_allocation(address) for address in port.addresses],
    )
    return [_virtual_function(port), _sriov_network(port, pool), pool]


def _allocation(address: Address) -> Tree:
    gateway = dotted_quad(address.subnet.gateway)
    return {"nodeName": node_name(address.device), "prefix": f"{gateway}/31", "gateway": gateway}


def _bridged(plan: Plan, port: _Port) -> Iterator[Tree]:
    """Each of the site's pods has its own subnet, and a network can draw from only one."""
    yield _virtual_function(port)
    by_pod = defaultdict(list)
    for address in port.addresses:
        by_pod[plan.device[address.device].pod].append(address)
    for pod, addresses in by_pod.items():
        selector = _nodes_where(POD, str(pod))
        pool = _shared_pool(f"{port.name}-pod{pod}", addresses, selector)
        gateway = dotted_quad(addresses[0].subnet.gateway)
        pool["spec"] |= {"gateway": gateway, "routes": [{"dst": str(port.rail.prefix)}]}
        yield from (_sriov_network(port, pool), pool)


def _ipoib(port: _Port) -> list[Tree]:
    pool = _shared_pool(port.name, port.addresses, _nodes_where(WORKER, port.node_pool.mark))
    spec = {"networkNamespace": "default", "master": port.interface, "ipam": _ipam(pool)}
    return [manifest(_MELLANOX, "IPoIBNetwork", port.name) | {"spec": spec}, pool]


def _shared_pool(name: str, addresses: list[Address], selector: Tree) -> Tree:
    """The workers' addresses in a subnet that they share. It cannot say which node gets which."""
    subnet = addresses[0].subnet
    return manifest(
        _IPAM,
        "IPPool",
        name,
        _NAMESPACE,
        subnet=str(subnet.prefix),
        perNodeBlockSize=1,
        nodeSelector=selector,
        exclusions=list(_all_but(subnet, sorted(address.ip for address in addresses))),
    )


def _all_but(subnet: Subnet, kept: list[int]) -> Iterator[Tree]:
    start = subnet.prefix.first
    for address in (*kept, subnet.prefix.last + 1):
        if start < address:
            yield {"startIP": dotted_quad(start), "endIP": dotted_quad(address - 1)}
        start = address + 1


def _virtual_function(port: _Port) -> Tree:
    """One, since the port has one address."""
    return manifest(
        _SRIOV,
        "SriovNetworkNodePolicy",
        port.name,
        _NAMESPACE,
        resourceName=port.resource,
        nodeSelector={WORKER: port.node_pool.mark},
        nicSelector={"pfNames": [port.interface]},
        numVfs=1,
        deviceType="netdevice",
        isRdma=True,
        mtu=MTU,
    )


def _sriov_network(port: _Port, pool: Tree) -> Tree:
    return manifest(
        _SRIOV,
        "SriovNetwork",
        pool["metadata"]["name"],
        _NAMESPACE,
        networkNamespace="default",
        resourceName=port.resource,
        ipam=_ipam(pool),
        # Routing by source: what a rail's address sends leaves by that rail.
        metaPlugins=json.dumps({"type": "sbr"}),
    )


def _ipam(pool: Tree) -> str:
    name, kind = pool["metadata"]["name"], pool["kind"].lower()
    return json.dumps({"type": "nv-ipam", "poolName": name, "poolType": kind})


def _nodes_where(label: str, value: str) -> Tree:
    expression = {"key": label, "operator": "In", "values": [value]}
    return {"nodeSelectorTerms": [{"matchExpressions": [expression]}]}
