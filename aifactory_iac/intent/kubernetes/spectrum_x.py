"""The adapters' half of Spectrum-X, through NVIDIA's NIC Configuration Operator.

The operator drains and reboots every node that its template selects. So the template asks for a
label, and the role decides who gets that: see `drivers.nic_operator`.
"""

from aifactory_iac.common.trees import Tree
from aifactory_iac.drivers.rollout.nic_operator import PROFILE
from aifactory_iac.intent.kubernetes import manifest
from aifactory_iac.intent.kubernetes.pools import NodePool
from aifactory_iac.intent.kubernetes.rails import image, nic_cluster_policy
from aifactory_iac.intent.kubernetes.releases import NETWORK_OPERATOR
from aifactory_iac.intent.nodes import rails_are_in_overlay
from aifactory_iac.plan import Plan

_NO_ADAPTER = "ffff:ff:1f.7"
"""An empty list would select by chip, and so put a north-south BlueField into NIC mode."""


def helm_values() -> Tree:
    """On top of the Network Operator's others. One operator does all draining, under one limit."""
    # A node offers its rails only once they have the profile, after each boot too.
    is_configured = {"network.nvidia.com/operator.nic-configuration.wait": "false"}
    return {
        "maintenanceOperator": {"enabled": True},
        "operator": {"maintenanceOperator": {"useDrainControllerRequestor": True}},
        "sriov-network-operator": {
            "operator": {"externalDrainer": {"enabled": True}},
            "sriovOperatorConfig": {"configDaemonNodeSelector": is_configured},
        },
    }


def cluster_policy(plan: Plan) -> Tree:
    """The daemon's image has DOCA's congestion control, so it needs no source of firmware."""
    policy = nic_cluster_policy(plan)
    policy["spec"]["nicConfigurationOperator"] = {
        "operator": image("nic-configuration-operator"),
        "configurationDaemon": image("nic-configuration-operator-daemon"),
        "logLevel": "info",
    }
    return policy


def maintenance_limit() -> Tree:
    api, kind = "maintenance.nvidia.com/v1alpha1", "MaintenanceOperatorConfig"
    return manifest(api, kind, "default", NETWORK_OPERATOR.namespace, maxParallelOperations=1)


def template(plan: Plan, pool: NodePool) -> Tree:
    compute = pool.compute
    server = compute.server
    cards = compute.rail_cards
    assert server.east_west is not None
    adapter, planes = cards[0].adapter, server.east_west.split
    assert adapter is not None
    addresses = [server.pci.get(next(iter(card.ports)), _NO_ADAPTER) for card in cards]
    settings = {
        "enabled": True,
        "version": compute.adapter_profile.release,
        # Each plane is a port of its own, and NCCL spreads the load.
        "multiplaneMode": "swplb" if planes > 1 else "none",
        "numberOfPlanes": planes,
        "overlay": "l3" if rails_are_in_overlay(plan, compute) else "none",
    }
    return manifest(
        "configuration.net.nvidia.com/v1alpha1",
        "NicConfigurationTemplate",
        pool.named("spectrum-x"),
        NETWORK_OPERATOR.namespace,
        nodeSelector={PROFILE: pool.mark},
        nicSelector={"nicType": adapter.device_id, "pciAddresses": list(dict.fromkeys(addresses))},
        template={"numVfs": 1, "linkType": "Ethernet", "spectrumXOptimized": settings},
    )
