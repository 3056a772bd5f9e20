"""What the GPU nodes have in common: their GPUs, cards, firmware settings and RoCE classes."""

from collections.abc import Iterator

from aifactory_iac.catalog import Card, bond_cards, rail_cards
from aifactory_iac.common.trees import Tree
from aifactory_iac.intent import spectrum_x
from aifactory_iac.intent.hosts import InventoryVars
from aifactory_iac.intent.nccl import job_environment, rdma_name
from aifactory_iac.intent.nvue.qos import CNP_PRIORITY, ROCE_DSCP, ROCE_PRIORITY, STORAGE_PRIORITY
from aifactory_iac.plan import Plan

_SRIOV = ("SRIOV_EN=1", "NUM_OF_VFS=8")
_NIC_MODE = ("INTERNAL_CPU_MODEL=1", "INTERNAL_CPU_OFFLOAD_ENGINE=1")
_BOTH_PORTS = ("HIDE_PORT2_PF=0", "NUM_OF_PF=2")
"""As a BlueField is shipped. A bond on its Arm side hides the second, and NIC mode leaves it so."""
_LINK_TYPES = {True: 1, False: 2}
"""By whether it is InfiniBand."""


def inventory_vars(plan: Plan) -> InventoryVars:
    server, rails = plan.blueprint.server, _rail_ports(plan)
    roce = {
        "dscp": ROCE_DSCP,
        "priority": ROCE_PRIORITY,
        "storage_priority": STORAGE_PRIORITY,
        "cnp_priority": CNP_PRIORITY,
    }
    cards = [*rail_cards(server), *bond_cards(server)]
    return InventoryVars(
        {
            "aifactory_node_pci": dict(server.pci),
            "aifactory_node_cards": [own for card in cards if (own := _likeness(card))],
            "aifactory_node_firmware": dict(_rail_firmware(plan)) | dict(_bond_firmware(plan)),
            "aifactory_node_first_firmware": dict(_first_firmware(plan)),
            "aifactory_node_arm_ports": {
                "owned": [port for side in plan.arm_sides for port in side.ports],
                "hidden": [port for side in plan.arm_sides for port in side.hidden_ports],
            },
            "aifactory_rdma_names": {port: rdma_name(port) for port in rails},
            "aifactory_spectrum_x": _spectrum_x(plan) if spectrum_x.is_spectrum_x(plan) else {},
            "aifactory_job_environment": job_environment(plan),
            "aifactory_roce": roce,
        }
    )


def _rail_ports(plan: Plan) -> list[str]:
    cards, planes = rail_cards(plan.blueprint.server), plan.blueprint.planes
    return [port for card in cards for port, plane in card.ports.items() if plane <= planes]


def _likeness(card: Card) -> Tree:
    """What a server finds the card by, where nobody has given its PCI address."""
    if not (adapter := card.adapter):
        return {}
    marks = [adapter.model, adapter.part_number] if adapter.part_number else []
    return {"device_id": adapter.device_id, "marks": marks, "ports": dict(card.ports)}


def _rail_firmware(plan: Plan) -> Iterator[tuple[str, list[str]]]:
    """By port. `LINK_TYPE` with no number is that of the port itself."""
    blueprint, adapters = plan.blueprint, plan.blueprint.server.east_west
    if not (adapters and blueprint.rails):
        return
    link_type = _LINK_TYPES[blueprint.rails_on_infiniband]
    split = adapters.split_firmware if adapters.ports > 1 else ()
    # A pod gets a virtual function of each Ethernet rail. Under Spectrum-X, the operator makes it.
    is_plain_ethernet = not (blueprint.rails_on_infiniband or spectrum_x.is_spectrum_x(plan))
    sriov = _SRIOV if plan.kubernetes and is_plain_ethernet else ()
    for port in _rail_ports(plan):
        if port.endswith("p1"):
            yield port, [*split, f"LINK_TYPE_P1={link_type}", *sriov]
        else:
            yield port, [f"LINK_TYPE={link_type}"]


def _bond_firmware(plan: Plan) -> Iterator[tuple[str, list[str]]]:
    """In DPU mode the Arm side sets the link types, since zero trust bars the host from that."""
    blueprint = plan.blueprint
    arm_sides = {side.bmc for side in plan.arm_sides}
    is_nic_mode = plan.site.dpus.over(blueprint.architecture.dpus).mode == "nic"
    for card in bond_cards(blueprint.server):
        if card.bmc in arm_sides:
            continue
        # Without its BMC's cable nobody reaches its Arm side, whose bridges would drop LACP.
        nic_mode = _NIC_MODE if card.is_bluefield and not card.bmc else ()
        may_have_bonded = card.bmc and is_nic_mode and len({port[:2] for port in card.ports}) == 1
        for port, number in card.ports.items():
            both = _BOTH_PORTS if may_have_bonded and number == 1 < len(card.ports) else ()
            is_storage = port.startswith("st")
            # A card that the catalog does not know may be another maker's.
            is_ours = card.adapter or (is_storage and port in blueprint.server.pci)
            if is_ours and (blueprint.storage_fabric or not is_storage):
                link_type = _LINK_TYPES[is_storage and blueprint.storage_on_infiniband]
                yield port, [*both, f"LINK_TYPE={link_type}", *nic_mode]


def _first_firmware(plan: Plan) -> Iterator[tuple[str, list[str]]]:
    """For a new server alone. A BlueField ships in DPU mode, through which no bond forms. In a
    server that is in service, such a card has been set up on purpose."""
    site, blueprint = plan.site, plan.blueprint
    mode = site.dpus.over(blueprint.architecture.dpus).mode
    if mode != "dpu" and "bmcs" not in site.managed_elsewhere:
        cards = (card for card in bond_cards(blueprint.server) if card.bmc and card.adapter)
        yield from ((min(card.ports, key=card.ports.__getitem__), [*_NIC_MODE]) for card in cards)


def _spectrum_x(plan: Plan) -> Tree:
    nic_mode = _NIC_MODE if rail_cards(plan.blueprint.server)[0].is_bluefield else ()
    firmware = [*nic_mode, *spectrum_x.profile().firmware]
    return {"firmware": firmware, "runtime": spectrum_x.runtime_settings(plan)}


def gpu_vars(plan: Plan) -> InventoryVars:
    site, nodes = plan.site, [device for device in plan.devices if device.role == "node"]
    # Only rails: a job needs each of them, while a bond or storage serves with one port.
    cables = plan.cables_of[nodes[0].name] if nodes else ()
    ports = {c.a_port: c.gbps for c in cables if c.rail}
    variables = {
        "count": plan.blueprint.server.gpus,
        "nvlink_racks": plan.blueprint.architecture.integrated_rack is not None,
        "ports": ports,
    }
    others = {
        node.name: {"aifactory_node_scheduler": scheduler}
        for node in nodes
        if (scheduler := site.scheduler_of(node.unit)) != site.scheduler
    }
    return InventoryVars({"aifactory_gpus": variables}, host_variables=others)
