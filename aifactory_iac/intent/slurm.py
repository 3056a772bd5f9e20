"""The Slurm cluster's topology, and its part of the inventory."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.intent.hosts import InventoryVars
from aifactory_iac.plan import Device, Plan, Purpose, VrfName

Racks = dict[str, list[Device]]


def in_band_address(plan: Plan, server: Device) -> str:
    addresses = plan.addresses_of[server.name]
    return dotted_quad(next(a.ip for a in addresses if a.subnet.vrf == VrfName.INBAND))


def by_rack(nodes: Iterable[Device]) -> Racks:
    racks = defaultdict(list)
    for node in nodes:
        racks[node.rack].append(node)
    return racks


def block_size(trays: Iterable[Device]) -> int:
    """That of the fullest rack."""
    return max(map(len, by_rack(trays).values()), default=0)


def empty_slots(racks: Racks) -> dict[str, list[str]]:
    """Made-up nodes that bring each rack to the size of the fullest.

    Slurm 23.11 stops at blocks of unequal size, and 24.05 and 24.11 at one under `BlockSizes`.
    No server has an underscore in its name.
    """
    size = block_size(chain(*racks.values()))
    return {
        rack: [f"{rack}_empty{slot:02}" for slot in range(1, size - len(trays) + 1)]
        for rack, trays in racks.items()
        if len(trays) < size
    }


def by_leaf(plan: Plan, nodes: Iterable[Device]) -> dict[str, list[Device]]:
    """Nodes that share their first leaf share all the others, so it stands for the group."""
    groups = defaultdict(list)
    for node in nodes:
        purpose = Purpose.RAIL if plan.compute_of(node).rails else Purpose.SERVER
        leaf = next(c.b_device for c in plan.cables_of[node.name] if c.purpose is purpose)
        groups[leaf].append(node)
    return groups


def inventory_vars(plan: Plan) -> InventoryVars:
    if not (cluster := plan.slurm):
        return InventoryVars()
    groups = {
        "slurm_controllers": cluster.controllers,
        "slurm_logins": cluster.logins,
        "slurm_workers": cluster.workers,
    }
    primary = cluster.controllers[0]
    variables = {
        "primary": primary.name,
        "primary_address": in_band_address(plan, primary),
        "state_folder": plan.site.slurm.state_folder,
        "hardware_known": plan.site.slurm.hardware is not None,
        "nvlink_racks": any(plan.compute_of(node).has_nvlink_racks for node in cluster.workers),
    }
    if variables["nvlink_racks"]:
        variables["block_size"] = block_size(cluster.workers)
    return InventoryVars(
        site_variables={"aifactory_slurm": variables},
        groups={name: [server.name for server in members] for name, members in groups.items()},
    )
