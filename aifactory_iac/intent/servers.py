"""What every GPU server has in common: its adapters' places, firmware settings and RoCE classes."""

from collections.abc import Iterator

from aifactory_iac.intent.additions import Additions
from aifactory_iac.intent.nccl import job_environment
from aifactory_iac.intent.nvue.qos import CNP_PRIORITY, ROCE_PRIORITY, STORAGE_PRIORITY
from aifactory_iac.plan import Plan

# What Cumulus Linux's RoCE profile maps to its lossless priority.
ROCE_DSCP = 26

_SRIOV = ("SRIOV_EN=1", "NUM_OF_VFS=8")
_LINK_TYPES = {True: 1, False: 2}
"""By whether it is InfiniBand."""


def additions(plan: Plan) -> Additions:
    roce = {
        "dscp": ROCE_DSCP,
        "priority": ROCE_PRIORITY,
        "storage_priority": STORAGE_PRIORITY,
        "cnp_priority": CNP_PRIORITY,
    }
    return Additions(
        {
            "aifactory_node_pci": dict(plan.blueprint.server.pci),
            "aifactory_node_firmware": dict(_firmware(plan)),
            "aifactory_job_environment": job_environment(plan),
            "aifactory_roce": roce,
        }
    )


def _firmware(plan: Plan) -> Iterator[tuple[str, list[str]]]:
    """By the first port of each rail's adapter, and by each port on a storage fabric."""
    blueprint, server = plan.blueprint, plan.blueprint.server
    if adapters := server.east_west:
        split = adapters.split_firmware if adapters.ports > 1 else ()
        link = f"LINK_TYPE_P1={_LINK_TYPES[blueprint.rails_on_infiniband]}"
        # A pod gets a virtual function of each Ethernet rail.
        sriov = _SRIOV if plan.kubernetes and not blueprint.rails_on_infiniband else ()
        for rail in range(1, blueprint.rails + 1):
            yield f"ew{rail}p1", [link, *split, *sriov]
    if server.storage and blueprint.storage_fabric:
        for port in range(1, server.storage.ports + 1):
            # A dual-port card has a link type for each, and the PCI function says which this is.
            if address := server.pci.get(f"st{port}"):
                link_type = _LINK_TYPES[blueprint.storage_on_infiniband]
                yield f"st{port}", [f"LINK_TYPE_P{int(address[-1]) + 1}={link_type}"]
