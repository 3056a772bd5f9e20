"""What the GPU nodes have in common: their GPUs, cards, firmware settings and RoCE classes."""

from collections.abc import Iterator

from aifactory_iac.catalog import Card
from aifactory_iac.common.trees import Tree
from aifactory_iac.intent import spectrum_x
from aifactory_iac.intent.hosts import InventoryVars
from aifactory_iac.intent.nccl import job_environment, rdma_name
from aifactory_iac.intent.nvue.qos import CNP_PRIORITY, ROCE_DSCP, ROCE_PRIORITY, STORAGE_PRIORITY
from aifactory_iac.plan import Plan
from aifactory_iac.site import ComputeGroup

_SRIOV = ("SRIOV_EN=1", "NUM_OF_VFS=8")
_NIC_MODE = ("INTERNAL_CPU_MODEL=1", "INTERNAL_CPU_OFFLOAD_ENGINE=1")
_BOTH_PORTS = ("HIDE_PORT2_PF=0", "NUM_OF_PF=2")
"""As a BlueField is shipped. A bond on its Arm side hides the second, and NIC mode leaves it so."""
_LINK_TYPES = {True: 1, False: 2}
"""By whether it is InfiniBand."""


def adapter_vars(plan: Plan, compute: ComputeGroup) -> InventoryVars:
    server, rails = compute.server, _rail_ports(compute)
    roce = {
        "dscp": ROCE_DSCP,
        "priority": ROCE_PRIORITY,
        "storage_priority": STORAGE_PRIORITY,
        "cnp_priority": CNP_PRIORITY,
    }
    cards = [*compute.rail_cards, *compute.bond_cards]
    return InventoryVars(
        {
            "aifactory_node_pci": dict(server.pci),
            "aifactory_node_cards": [own for card in cards if (own := _likeness(card))],
            "aifactory_node_firmware": dict(_rail_firmware(plan, compute))
            | dict(_bond_firmware(plan, compute)),
            "aifactory_node_first_firmware": dict(_first_firmware(plan, compute)),
            "aifactory_node_arm_ports": {
                "owned": [port for side in compute.arm_sides for port in side.ports],
                "hidden": [port for side in compute.arm_sides for port in side.hidden_ports],
            },
            "aifactory_rdma_names": {port: rdma_name(port) for port in rails},
            "aifactory_spectrum_x": _spectrum_x(plan, compute)
            if spectrum_x.is_spectrum_x(plan, compute)
            else {},
            "aifactory_job_environment": job_environment(plan, compute),
            "aifactory_roce": roce,
        }
    )


def _rail_ports(compute: ComputeGroup) -> dict[str, int]:
    """Those that are cabled, each with its plane."""
    ports = (port for card in compute.rail_cards for port in card.ports.items())
    return {port: plane for port, plane in ports if plane <= compute.planes}


def _likeness(card: Card) -> Tree:
    """What a server finds the card by, where nobody has given its PCI address."""
    if not (adapter := card.adapter):
        return {}
    marks = [adapter.model, adapter.part_number] if adapter.part_number else []
    return {"device_id": adapter.device_id, "marks": marks, "ports": dict(card.ports)}


def _rail_firmware(plan: Plan, compute: ComputeGroup) -> Iterator[tuple[str, list[str]]]:
    """By port. `LINK_TYPE` with no number is that of the port itself."""
    adapters = compute.server.east_west
    if not (adapters and compute.rails):
        return
    link_type = _LINK_TYPES[compute.rails_on_infiniband]
    split = adapters.split_firmware if adapters.ports > 1 else ()
    # A pod gets a virtual function of each Ethernet rail. Under Spectrum-X, the operator makes it.
    is_plain_ethernet = not (compute.rails_on_infiniband or spectrum_x.is_spectrum_x(plan, compute))
    sriov = _SRIOV if plan.kubernetes and is_plain_ethernet else ()
    for port, plane in _rail_ports(compute).items():
        if plane == 1:
            yield port, [*split, f"LINK_TYPE_P1={link_type}", *sriov]
        else:
            yield port, [f"LINK_TYPE={link_type}"]


def _bond_firmware(plan: Plan, compute: ComputeGroup) -> Iterator[tuple[str, list[str]]]:
    """In DPU mode the Arm side sets the link types, since zero trust bars the host from that."""
    arm_sides = {side.bmc for side in compute.arm_sides}
    is_nic_mode = compute.dpus.mode == "nic"
    for card in compute.bond_cards:
        if card.bmc in arm_sides:
            continue
        # Without its BMC's cable nobody reaches its Arm side, whose bridges would drop LACP.
        nic_mode = _NIC_MODE if card.is_bluefield and not card.bmc else ()
        is_one_bond = len(card.storage_ports) in (0, len(card.ports))
        may_have_bonded = card.bmc and is_nic_mode and is_one_bond
        for port, number in card.ports.items():
            both = _BOTH_PORTS if may_have_bonded and number == 1 < len(card.ports) else ()
            is_storage = port in card.storage_ports
            # A card that the catalog does not know may be another maker's.
            is_ours = card.adapter or (is_storage and port in compute.server.pci)
            if is_ours and (plan.storage.fabric or not is_storage):
                link_type = _LINK_TYPES[is_storage and plan.storage.on_infiniband]
                yield port, [*both, f"LINK_TYPE={link_type}", *nic_mode]


def _first_firmware(plan: Plan, compute: ComputeGroup) -> Iterator[tuple[str, list[str]]]:
    """For a new server alone. A BlueField ships in DPU mode, through which no bond forms. In a
    server that is in service, such a card has been set up on purpose."""
    if compute.dpus.mode != "dpu" and "bmcs" not in plan.site.managed_elsewhere:
        cards = (card for card in compute.bond_cards if card.bmc and card.adapter)
        yield from ((min(card.ports, key=card.ports.__getitem__), [*_NIC_MODE]) for card in cards)


def _spectrum_x(plan: Plan, compute: ComputeGroup) -> Tree:
    nic_mode = _NIC_MODE if compute.rail_cards[0].is_bluefield else ()
    firmware = [*nic_mode, *spectrum_x.profile().firmware]
    return {"firmware": firmware, "runtime": spectrum_x.runtime_settings(plan, compute)}


def gpu_vars(plan: Plan, compute: ComputeGroup) -> InventoryVars:
    variables = {
        "count": compute.server.gpus,
        "nvlink_racks": compute.has_nvlink_racks,
        # Only rails: a job needs each of them, while a bond or storage serves with one port.
        "ports": {cable.a_port: cable.gbps for cable in plan.rails_of(compute)},
    }
    others = {
        node.name: {"aifactory_node_scheduler": scheduler}
        for node in plan.nodes
        if (scheduler := plan.site.scheduler_of(node.unit)) != plan.site.scheduler
    }
    return InventoryVars({"aifactory_gpus": variables}, host_variables=others)
