"""The Slurm cluster: which server does what, and how the nodes hang together."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.intent.hosts import InventoryVars
from aifactory_iac.plan import Device, Plan, Purpose

_CONTROLLERS = 2
_LOGIN_GROUP = "login"
_IN_BAND = "bond0"

Racks = dict[str, list[Device]]


class Cluster(NamedTuple):
    controllers: list[Device]
    """The primary, then its backup if there is one."""
    logins: list[Device]
    workers: list[Device]


def cluster_of(plan: Plan) -> Cluster | None:
    """None if no node runs Slurm."""
    # Admin servers come last: they reach every BMC.
    servers = sorted((d for d in plan.devices if d.role == "support"), key=lambda d: d.admin)
    settings = plan.site.slurm
    controllers = [server for server in servers if server.group == settings.controllers]
    logins = [server for server in servers if server.group == (settings.login or _LOGIN_GROUP)]
    if not (workers := plan.nodes_of("slurm")):
        return None
    others = [server for server in servers if server not in logins]
    controllers = (controllers or others or servers)[:_CONTROLLERS]
    spare = [server for server in others if server not in controllers and not server.admin]
    return Cluster(controllers, logins or spare[:1] or controllers[:1], workers)


def in_band_address(plan: Plan, server: Device) -> str:
    addresses = plan.addresses_of[server.name]
    return dotted_quad(next(a.ip for a in addresses if a.interface == _IN_BAND))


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
    purpose = Purpose.RAIL if plan.blueprint.rails else Purpose.SERVER
    groups = defaultdict(list)
    for node in nodes:
        leaf = next(c.b_device for c in plan.cables_of[node.name] if c.purpose is purpose)
        groups[leaf].append(node)
    return groups


def inventory_vars(plan: Plan) -> InventoryVars:
    if not (cluster := cluster_of(plan)):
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
        "nvlink_racks": plan.blueprint.architecture.integrated_rack is not None,
    }
    if variables["nvlink_racks"]:
        variables["block_size"] = block_size(cluster.workers)
    return InventoryVars(
        site_variables={"aifactory_slurm": variables},
        groups={name: [server.name for server in members] for name, members in groups.items()},
    )
