"""What Ansible knows of each thing that it can reach: its groups and its variables."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from aifactory_iac.catalog import Appliance
from aifactory_iac.intent import (
    admin,
    controllers,
    gpus,
    identities,
    kubernetes,
    nvlink,
    secrets,
    servers,
    slurm,
    subnet_managers,
    upkeep,
)
from aifactory_iac.intent.additions import Additions
from aifactory_iac.intent.behind import behind
from aifactory_iac.intent.day_zero import loans
from aifactory_iac.intent.nvue.qos import STORAGE_DSCP
from aifactory_iac.intent.tree import Tree
from aifactory_iac.intent.waves import Turn, turns
from aifactory_iac.ipv4 import dotted_quad
from aifactory_iac.plan import Device, Plan
from aifactory_iac.plan.once import once_a_plan

CORE_GROUPS = (
    *("switches", "nodes", "support", "admin", "bmcs", "dpus", "dpu_arms", "ufm"),
    *("nvlink_switches", "nvlink_switch_bmcs", "infiniband_hosts"),
    *("slurm_controllers", "slurm_logins", "slurm_workers"),
    *("kubernetes_control_plane", "kubernetes_workers"),
)
"""These exist even if they are empty, so that a playbook may name them."""
BESIDE_INVENTORY = "{{ inventory_dir }}/../.."
"""The output folder, as the static inventory finds it."""

_TIERS = {"leaf": "leaves", "spine": "spines", "core": "cores"}
_ROLE_GROUPS = {
    "node": "nodes",
    "support": "support",
    "ufm": "ufm",
    "storage": "storage_servers",
    "nvlink-switch": "nvlink_switches",
    "power-shelf": "power_shelves",
    "cdu": "cdus",
}


class Host(NamedTuple):
    name: str
    pod: int
    groups: tuple[str, ...]
    variables: Tree


def site_variables(plan: Plan) -> Tree:
    services = plan.services
    return {
        "aifactory_site": plan.site.name,
        "aifactory_slug": plan.blueprint.slug,
        "aifactory_fingerprint": plan.blueprint.fingerprint,
        "aifactory_generated": BESIDE_INVENTORY,
        "aifactory_architecture": plan.blueprint.architecture.id,
        "aifactory_scheduler": plan.site.scheduler,
        "aifactory_cumulus": plan.site.cumulus,
        "aifactory_domain": services.domain or "",
        "aifactory_dns": [dotted_quad(server) for server in services.dns],
        "aifactory_ntp": list(services.ntp),
        "aifactory_storage_dscp": STORAGE_DSCP,
        "aifactory_pools": {use.network.key: str(use.prefix) for use in plan.pools},
        "aifactory_managed_elsewhere": list(plan.site.managed_elsewhere),
        **{name: value for part in _additions(plan) for name, value in part.site_variables.items()},
    }


def hosts(plan: Plan) -> Iterator[Host]:
    parts, groups = _additions(plan), defaultdict(list)
    for part in parts:
        for group, members in part.groups.items():
            for name in members:
                groups[name].append(group)
    for host in _devices(plan):
        for part in parts:
            host.variables.update(part.host_variables.get(host.name, ()))
        yield (
            host._replace(groups=(*host.groups, *groups[host.name]))
            if host.name in groups
            else host
        )


@once_a_plan
def _additions(plan: Plan) -> list[Additions]:
    devices = (admin, controllers, gpus, identities, nvlink, secrets, servers)
    parts = (*devices, subnet_managers, slurm, kubernetes, upkeep)
    return [part.additions(plan) for part in parts]


def _devices(plan: Plan) -> Iterator[Host]:
    rollout, lent, at_stake = turns(plan), loans(plan), behind(plan)
    for device in plan.devices:
        if device.is_switch:
            host = _switch(plan, device, rollout.get(device.name))
            if own := at_stake.get(device.name):
                lists = {kind: list(names) for kind, names in own._asdict().items()}
                host.variables["aifactory_behind"] = lists
            yield host
        elif device.role != "edge" and isinstance(device.chassis, Appliance):
            for host in _equipment(plan, device, device.chassis):
                if loan := lent.get(host.name):
                    host.variables["aifactory_first_leaf_address"] = dotted_quad(loan.ip)
                yield host


def _group(*words: object) -> str:
    return "_".join(map(str, words)).replace("-", "_").lower()


def _place(device: Device) -> tuple[str, ...]:
    return _place_groups(device.pod, device.unit, device.rack)


@lru_cache(maxsize=64)
def _place_groups(pod: int, unit: int, rack: str) -> tuple[str, ...]:
    return f"pod_{pod:02}", *([f"unit_{unit:03}"] if unit else []), _group("rack", rack)


def _variables(plan: Plan, device: Device, port: str) -> Tree:
    return {
        "ansible_host": dotted_quad(plan.oob_address(device.name, port).ip),
        "aifactory_id": device.id,
        "aifactory_role": device.role,
        "aifactory_model": device.model,
        "aifactory_rack": device.rack,
        "aifactory_rack_unit": device.rack_unit,
    }


def _switch(plan: Plan, switch: Device, turn: Turn | None) -> Host:
    plane = (f"plane_{switch.plane}",) if switch.plane else ()
    groups = (_TIERS[switch.role], _group(switch.network), *plane, *_place(switch))
    [port] = switch.ports
    variables = _variables(plan, switch, port)
    if turn is None:
        return Host(switch.name, switch.pod, ("infiniband_switches", *groups), variables)
    router = plan.routers[switch.name]
    variables |= {
        "aifactory_asn": router.asn,
        "aifactory_loopback": dotted_quad(router.loopback),
        "aifactory_config": f"{BESIDE_INVENTORY}/switches/{switch.name}.yaml",
        "aifactory_wave": turn.wave,
        "aifactory_partners": list(turn.partners),
    }
    return Host(switch.name, switch.pod, ("switches", *groups), variables)


def _equipment(plan: Plan, device: Device, appliance: Appliance) -> Iterator[Host]:
    """The device itself, at its host port or else its only one, and each controller beside it."""
    ports = appliance.management
    if not ports:
        return
    own = device.own_port
    groups = [_ROLE_GROUPS.get(device.role) or _group("role", device.role), *_place(device)]
    groups += (
        [_group(device.role, "group", device.group)]
        if device.role in ("support", "storage")
        else []
    )
    groups += ["admin"] if device.admin else []
    variables = _variables(plan, device, own)
    others = {port: f"{kind}s" for port, kind in ports.items() if port != own and kind != "host"}
    if device.role == "node":
        others |= {side.interface: "dpu_arms" for side in plan.arm_sides}
    if device.role == "node" or device.group:
        not_its_own = ports.keys() - {own} | others.keys()
        variables["aifactory_interfaces"] = dict(_interfaces(plan, device, not_its_own))
    yield Host(device.name, device.pod, tuple(groups), variables)

    for port, group in others.items():
        variables = {
            "ansible_host": dotted_quad(plan.oob_address(device.name, port).ip),
            "aifactory_id": f"{device.id}-{port}",
            "aifactory_device": device.name,
        }
        yield Host(f"{device.name}-{port}", device.pod, (group, *_place(device)), variables)


def _interfaces(plan: Plan, device: Device, others: set[str]) -> Iterator[tuple[str, Tree]]:
    for address in plan.addresses_of[device.name]:
        if address.interface not in others:
            gateway = address.subnet.gateway
            route = {"gateway": dotted_quad(gateway)} if gateway else {}
            yield address.interface, {"address": address.cidr, **route}
