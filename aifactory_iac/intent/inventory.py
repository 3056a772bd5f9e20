"""What Ansible knows of each thing that it can reach: its groups and its variables."""

from collections import defaultdict
from collections.abc import Iterator, Set
from functools import lru_cache

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.networks import Role
from aifactory_iac.common.trees import Tree
from aifactory_iac.intent import (
    admin,
    controllers,
    handover,
    secrets,
    slurm,
    subnet_managers,
    tenants,
)
from aifactory_iac.intent.hosts import Host, InventoryVars, compute_group_name, for_compute
from aifactory_iac.intent.nodes import adapter_vars, gpu_vars, roce_vars
from aifactory_iac.intent.nvue.qos import STORAGE_DSCP
from aifactory_iac.intent.oob_paths import behind
from aifactory_iac.intent.waves import WaveSlot, turns
from aifactory_iac.plan import Address, Device, Plan
from aifactory_iac.plan.plan import cached_per_plan
from aifactory_iac.plan.releases import is_drained, nodes_on, release_of
from aifactory_iac.site import ComputeGroup

CORE_GROUPS = (
    *("switches", "nodes", "support", "admin", "bmcs", "dpus", "dpu_arms", "ufm"),
    *("nvlink_switches", "nvlink_switch_bmcs", "infiniband_hosts"),
    *("slurm_controllers", "slurm_logins", "slurm_workers"),
    *("kubernetes_control_plane", "kubernetes_workers"),
)
"""These exist even if they are empty, so that a playbook may name them."""
BESIDE_INVENTORY = "{{ inventory_dir }}/../.."
"""The output folder, as the static inventory finds it."""

_TIERS = {Role.LEAF: "leaves", Role.SPINE: "spines", Role.CORE: "cores"}
_GROUPS_BESIDE = {"bmc": "bmcs", "dpu": "dpus"}
_ROLE_GROUPS = {
    Role.NODE: "nodes",
    Role.SUPPORT: "support",
    Role.UFM: "ufm",
    Role.STORAGE: "storage_servers",
    Role.NVLINK_SWITCH: "nvlink_switches",
    Role.POWER_SHELF: "power_shelves",
    Role.CDU: "cdus",
}


def site_variables(plan: Plan) -> Tree:
    """Those of the group `all`. A site's only compute group shares its own with every host."""
    first, *others = plan.compute_groups
    if others:
        return common_variables(plan)
    groups = group_variables(plan)
    own = groups[compute_group_name(first.name)]
    bmcs = {name: own[name] | support for name, support in groups["support_bmcs"].items()}
    site_wide = {name: own[name] for name in own if name != subnet_managers.PORTS}
    return common_variables(plan) | site_wide | bmcs


def group_variables(plan: Plan) -> dict[str, Tree]:
    """By inventory group. No host is in two groups that have the same variable."""
    variables: dict[str, Tree] = defaultdict(dict)
    for part in _features(plan):
        for group, own in part.group_variables.items():
            variables[group] |= own
    return dict(variables)


def common_variables(plan: Plan) -> Tree:
    """Those that are the same for every compute group."""
    services = plan.services
    return {
        "aifactory_site": plan.site.name,
        "aifactory_slug": plan.slug,
        "aifactory_fingerprint": plan.fingerprint,
        "aifactory_generated": BESIDE_INVENTORY,
        "aifactory_scheduler": plan.site.scheduler,
        "aifactory_cumulus": plan.site.cumulus,
        "aifactory_domain": services.domain or "",
        "aifactory_dns": [dotted_quad(server) for server in services.dns],
        "aifactory_ntp": list(services.ntp),
        "aifactory_storage_dscp": STORAGE_DSCP,
        "aifactory_pools": {use.network.key: str(use.prefix) for use in plan.pools},
        "aifactory_managed_elsewhere": list(plan.site.managed_elsewhere),
        **{name: value for part in _features(plan) for name, value in part.site_variables.items()},
    }


def hosts(plan: Plan, *, with_rows: bool = True) -> Iterator[Host]:
    """Only `with_rows` do servers and controllers repeat the tables of devices and addresses."""
    parts, groups = _features(plan), defaultdict(list)
    for part in parts:
        for group, members in part.groups.items():
            for name in members:
                groups[name].append(group)
    of_hosts = [part.host_variables for part in parts if part.host_variables]
    for host in _devices(plan, with_rows):
        name, pod, its_groups, its_variables = host
        for variables in of_hosts:
            if name in variables:
                its_variables.update(variables[name])
        more = groups.get(name)
        yield Host(name, pod, (*its_groups, *more), its_variables) if more else host


@cached_per_plan
def _features(plan: Plan) -> list[InventoryVars]:
    return [
        admin.inventory_vars(plan),
        controllers.inventory_vars(plan),
        *(part for compute in plan.compute_groups for part in _compute_vars(plan, compute)),
        _identity_vars(plan),
        secrets.inventory_vars(plan),
        roce_vars(),
        subnet_managers.inventory_vars(plan),
        slurm.inventory_vars(plan),
        _kubernetes_vars(plan),
        tenants.inventory_vars(plan),
        tenants.storage_vars(plan),
        _release_vars(plan),
        handover.inventory_vars(plan),
    ]


def _compute_vars(plan: Plan, compute: ComputeGroup) -> list[InventoryVars]:
    names = {"aifactory_compute": compute.name, "aifactory_architecture": compute.architecture.id}
    return [
        for_compute(compute.name, names),
        controllers.compute_vars(plan, compute),
        gpu_vars(plan, compute),
        adapter_vars(plan, compute),
    ]


def _devices(plan: Plan, with_rows: bool) -> Iterator[Host]:
    rollout, leases, at_stake = turns(plan), plan.bootstrap_leases, behind(plan)
    for device in plan.devices:
        if device.is_switch:
            host = _switch(plan, device, rollout.get(device.name))
            if own := at_stake.get(device.name):
                lists = {kind: list(names) for kind, names in own._asdict().items()}
                host.variables["aifactory_behind"] = lists
            yield host
        elif device.role is not Role.EDGE and device.management:
            for host in _equipment(plan, device, with_rows):
                if lease := leases.get(host.name):
                    host.variables["aifactory_first_leaf_address"] = dotted_quad(lease.ip)
                yield host


@lru_cache(maxsize=256)
def _group(*words: object) -> str:
    return "_".join(map(str, words)).replace("-", "_").lower()


def _place(device: Device) -> tuple[str, ...]:
    return _place_groups(device.pod, device.unit, device.rack, device.compute)


@lru_cache(maxsize=64)
def _place_groups(pod: int, unit: int, rack: str, compute: str) -> tuple[str, ...]:
    place = f"pod_{pod:02}", *([f"unit_{unit:03}"] if unit else []), rack_group(rack)
    return (*place, compute_group_name(compute)) if compute else place


def rack_group(rack: str) -> str:
    return _group("rack", rack)


def _variables(device: Device, address: Address) -> Tree:
    return {
        "ansible_host": dotted_quad(address.ip),
        "aifactory_id": device.id,
        "aifactory_role": str(device.role),
        "aifactory_model": device.model,
        "aifactory_rack": device.rack,
        "aifactory_rack_unit": device.rack_unit,
    }


def _switch(plan: Plan, switch: Device, turn: WaveSlot | None) -> Host:
    plane = (f"plane_{switch.plane}",) if switch.plane else ()
    groups = (_TIERS[switch.role], _group(switch.network), *plane, *_place(switch))
    [port] = switch.ports
    variables = _variables(switch, plan.oob_address(switch.name, port))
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


def _equipment(plan: Plan, device: Device, with_rows: bool) -> Iterator[Host]:
    """The device itself, at its host port or else its only one, and each controller beside it."""
    name, place = device.name, _place(device)
    groups = (_role_group(device.role), *place, *_duties(device.role, device.group, device.admin))
    others = {port: _GROUPS_BESIDE[kind] for port, kind in device.controllers.items()}
    for side in plan.arm_sides_of(device):
        others[side.interface] = "dpu_arms"
    yield Host(name, device.pod, groups, _rows(plan, device, others.keys()) if with_rows else {})

    for port, group in others.items():
        variables: Tree = {}
        if with_rows:
            variables["ansible_host"] = dotted_quad(plan.oob_address(name, port).ip)
            variables["aifactory_id"] = f"{device.id}-{port}"
        variables["aifactory_device"] = name
        yield Host(f"{name}-{port}", device.pod, (group, *place), variables)


def _rows(plan: Plan, device: Device, beside: Set[str]) -> Tree:
    own = device.own_port
    variables = _variables(device, plan.oob_address(device.name, own))
    if device.group or device.role is Role.NODE:
        not_its_own = device.management.keys() - {own} | beside
        variables["aifactory_interfaces"] = {
            address.interface: _interface(address)
            for address in plan.addresses_of[device.name]
            if address.interface not in not_its_own
        }
    return variables


def _role_group(role: Role) -> str:
    return _ROLE_GROUPS.get(role) or _group("role", role)


@lru_cache(maxsize=256)
def _duties(role: Role, group: str, is_admin: bool) -> tuple[str, ...]:
    own = (_group(role, "group", group),) if role in (Role.SUPPORT, Role.STORAGE) else ()
    return (*own, "admin") if is_admin else own


def _interface(address: Address) -> Tree:
    if gateway := address.subnet.gateway:
        return {"address": address.cidr, "gateway": dotted_quad(gateway)}
    return {"address": address.cidr}


def _kubernetes_vars(plan: Plan) -> InventoryVars:
    if not (cluster := plan.kubernetes):
        return InventoryVars()
    return InventoryVars(
        site_variables={"aifactory_kubernetes_api": dotted_quad(cluster.api_address)},
        groups={
            "kubernetes_control_plane": list(cluster.control_plane),
            "kubernetes_workers": [node.name for node in plan.nodes_of("kubernetes")],
        },
    )


def _identity_vars(plan: Plan) -> InventoryVars:
    serials, macs, guids = plan.identities
    spelt = {end: f"0x{guid:016x}" for end, guid in guids.items()}
    variables: dict[str, Tree] = defaultdict(dict)
    for word, values in (("serial", serials), ("mac", macs), ("guid", spelt)):
        for (name, port), value in sorted(values.items()):
            if host := _host_behind(plan.device[name], port):
                variables[host][f"aifactory_{word}"] = value
            else:
                variables[name].setdefault(f"aifactory_port_{word}s", {})[port] = value
    return InventoryVars(host_variables=dict(variables))


def values_in(variables: Tree) -> Iterator[str]:
    """The serial numbers, MACs and GUIDs among one host's variables."""
    for word in ("serial", "mac", "guid"):
        if own := variables.get(f"aifactory_{word}"):
            yield own
        yield from variables.get(f"aifactory_port_{word}s", {}).values()


def _host_behind(device: Device, port: str) -> str | None:
    if port in ("", device.own_port):
        return device.name
    return f"{device.name}-{port}" if port in device.controllers else None


def _release_vars(plan: Plan) -> InventoryVars:
    site, cordon, in_use = plan.site, set[str](), {plan.site.cumulus}
    variables: dict[str, Tree] = defaultdict(dict)
    for switch in plan.ethernet_switches:
        if (release := release_of(site, switch)).is_exact:
            variables[switch.name]["aifactory_release"] = release.number
        elif release.number != site.cumulus:
            variables[switch.name]["aifactory_cumulus"] = release.number
            in_use.add(release.number)
        if is_drained(site, switch) and (nodes := nodes_on(switch, plan.cables_of[switch.name])):
            variables[switch.name]["aifactory_cordon"] = nodes
            cordon.update(nodes)
    releases = sorted({*in_use, *(release for _, release in site.releases.entries())})
    images = {release: site.releases.image(release) for release in releases}
    return InventoryVars(
        {"aifactory_images": images} if site.releases.images else {},
        {"cordon": sorted(cordon)} if cordon else {},
        dict(variables),
    )
