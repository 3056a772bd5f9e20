"""The parts of a work order that interrupt something that runs, and whom they reach."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from aifactory_iac.common.errors import InputError
from aifactory_iac.common.networks import Role
from aifactory_iac.common.wording import counted
from aifactory_iac.intent.inventory import values_in
from aifactory_iac.intent.kubernetes.pools import node_pools
from aifactory_iac.intent.slurm import partitions
from aifactory_iac.plan import Device, Plan, Purpose
from aifactory_iac.planner import count_switches, plan_site
from aifactory_iac.review.work_order.changes import (
    Changes,
    Renames,
    apart,
    is_only_renamed,
    successors,
    unplugged,
)
from aifactory_iac.review.work_order.effects import KUBERNETES, READDRESSED, SLURM, Effect
from aifactory_iac.review.work_order.settings import Intents, edited_keys
from aifactory_iac.site import ComputeGroup, Site

Causes = Iterator[tuple[Effect, Sequence[str]]]
"""Each effect, with devices that it is on."""

_DUTIES = {
    "kubernetes_control_plane": (
        "Kubernetes's control plane",
        "Move etcd's members by hand first.",
    ),
    "slurm_controllers": ("Slurm's controllers", "The queue does not follow by itself."),
    "slurm_logins": ("Slurm's login service", "Users must log in elsewhere."),
    "subnet_managers": ("the subnet managers", "InfiniBand is routed anew."),
    "admin": ("DHCP, ZTP and the way to the BMCs", "Run the playbooks from a server that stays."),
}
_SCHEDULERS = {"slurm_workers": "Slurm", "kubernetes_workers": "Kubernetes"}
_DOWNLINKS = (Purpose.RAIL, Purpose.SERVER, Purpose.FABRIC)


@dataclass(frozen=True)
class Disruption:
    kind: str
    message: str
    devices: list[str]
    cost: str
    nodes: list[str]
    """The nodes in service whose jobs may feel it."""


def disruptions(old: Plan, renames: Renames, causes: Causes) -> Iterator[Disruption]:
    old_names = {renames.new_name(name): name for name in old.device}
    devices: dict[Effect, dict[str, None]] = defaultdict(dict)
    for effect, names in causes:
        devices[effect] |= dict.fromkeys(names)
    for effect, own in devices.items():
        if own:
            message = effect.action.replace("{}", counted(len(own), effect.noun))
            in_service = [
                old_names[name] for name in own if name in old_names and effect.stops_jobs
            ]
            nodes = list(map(renames.new_name, _nodes_behind(old, in_service)))
            yield Disruption(effect.kind, message, list(own), effect.cost, nodes)


def on_the_floor(devices: Changes, cables: Changes, addresses: Changes, renames: Renames) -> Causes:
    leaving = [renames.new_name(row["name"]) for row in devices.removed]
    gone = set(leaving)
    moved = [
        row["name"]
        for row in devices.changed
        if "rack_unit" in row["was"]
        or ("rack" in row["was"] and not renames.is_same_rack(row["was"]["rack"], row["rack"]))
    ]
    replaced, renumbered = _changed_in(devices, "model"), _changed_in(devices, "asn")
    recabled = _holders(cables, "a_device", renames, gone)
    readdressed = _holders(addresses, "device", renames, gone)
    for kind, action, noun, names in (
        ("removed", "Taking {} out of service", "device", leaving),
        ("moved", "Powering off {} to move in or between racks", "device", moved),
        ("replaced", "Replacing {} with another model", "device", replaced),
        ("unplugged", "Unplugging live links that lead up from {}", "device", recabled),
        ("renumbered", "Resetting BGP on {} for another AS number", "switch", renumbered),
    ):
        yield Effect(kind, action, noun), names
    yield READDRESSED, readdressed
    servers = (row for row in devices.changed if Role(row["role"]).is_server)
    effect = Effect("renamed", "Renaming {}", "server", "A scheduler takes each for a new one.")
    yield effect, [row["name"] for row in servers if "name" in row["was"]]


def of_duties(old: Intents, new: Intents) -> Causes:
    for group, (duty, cost) in _DUTIES.items():
        before, after = old.groups[group], new.groups[group]
        if leaving := [server for server in before if server not in after]:
            if group == "subnet_managers":
                after = _of_same_fabric(old, new, leaving)
            heirs = [server for server in after if server not in before] or after
            action = f"Moving {duty} to {', '.join(heirs)}, from {{}}"
            effect = Effect("handed-over", action, "server", cost, stops_jobs=False)
            ending = effect._replace(action=f"Ending {duty} on {{}}", cost="")
            yield effect if after else ending, leaving
    for group, scheduler in _SCHEDULERS.items():
        kept = set(new.groups[group])
        effect = Effect("rescheduled", f"Taking {{}} out of {scheduler}", "node", "Their jobs end.")
        yield effect, [node for node in old.groups[group] if node in new.hosts and node not in kept]


def _of_same_fabric(old: Intents, new: Intents, managers: list[str]) -> list[str]:
    """The subnet managers that can take over from these."""

    def fabric(intents: Intents, name: str) -> object:
        return intents.hosts[name].variables["aifactory_subnet_manager"]["fabric"]

    fabrics = {fabric(old, name) for name in managers}
    return [name for name in new.groups["subnet_managers"] if fabric(new, name) in fabrics]


def of_worker_groups(old: Plan, new: Plan, renames: Renames) -> Causes:
    """What a scheduler has for one compute group disturbs only that group's workers."""
    heir = successors(old, new)

    def staying(before: Sequence[Device], after: Sequence[Device]) -> list[str]:
        names = {renames.new_name(node.name) for node in before}
        return [node.name for node in after if node.name in names]

    for was, now in product(partitions(old), partitions(new)):
        hardware = now.compute.settings.slurm.hardware
        is_resized = hardware and hardware != was.compute.settings.slurm.hardware
        if heir.get(was.compute) is now.compute and (is_resized or was.name != now.name):
            yield SLURM, staying(was.workers, now.workers)
    for had, has in product(node_pools(old), node_pools(new)):
        if heir.get(had.compute) is has.compute and had.mark != has.mark:
            yield KUBERNETES, staying(had.workers, has.workers)


def of_isolation(old: Intents, new: Intents, handed_over: Container[str]) -> Causes:
    """A partition whose own key stays still changes, when others join it."""
    for fabric in sorted(old.partitions.keys() & new.partitions.keys()):
        before, after = old.partitions[fabric], new.partitions[fabric]
        members = defaultdict(list)
        for host in (host for host in after if host in before and host not in handed_over):
            members[after[host]["pkey"]].append(host)
        for hosts in members.values():
            if len(earlier := sorted({before[host]["partition"] for host in hosts})) > 1:
                action = f"Joining {{}} of the InfiniBand partitions {' and '.join(earlier)}"
                cost = "They can then reach each other."
                yield Effect("merged", action, "device", cost, stops_jobs=False), hosts


def of_identities(old: Intents, new: Intents) -> Causes:
    """A sheet that goes by rack position gives its values to whatever the plan puts there."""
    owner = {value: host for host, own in old.hosts.items() for value in values_in(own.variables)}
    effect = Effect(
        "reassigned",
        "Giving the serial numbers, MACs or GUIDs of other devices to {}",
        "device",
        "That hardware would take their addresses and configs. Check the sheets.",
    )
    for host, own in new.hosts.items() if owner else ():
        if any(owner.get(value, host) != host for value in values_in(own.variables)):
            yield effect, new.devices_of([host])


def _nodes_behind(plan: Plan, devices: Iterable[str]) -> list[str]:
    """Nodes use the switches above them, their NVLink rack, the storage and the uplinks."""
    nodes = plan.nodes
    reached = set(devices)
    waiting, racks = [plan.device[name] for name in reached], set()
    is_shared = any(device.role in (Role.STORAGE, Role.EDGE) for device in waiting)
    while waiting and not is_shared:
        device = waiting.pop()
        if device.unit and device.role is not Role.NODE and not device.is_switch:
            racks.add(device.rack)
        for cable in plan.cables_of[device.name] if device.is_switch else ():
            is_shared |= cable.purpose is Purpose.UPLINK
            if cable.purpose in _DOWNLINKS and cable.a_device not in reached:
                reached.add(cable.a_device)
                waiting.append(below := plan.device[cable.a_device])
                is_shared |= below.role is Role.STORAGE
    return [node.name for node in nodes if is_shared or node.name in reached or node.rack in racks]


def _changed_in(devices: Changes, *columns: str) -> list[str]:
    return [row["name"] for row in devices.changed if row["was"].keys() & columns]


def _holders(changes: Changes, column: str, renames: Renames, gone: set[str]) -> list[str]:
    names = [row[column] for row in apart(changes.changed) if not is_only_renamed(row)]
    names += (renames.new_name(row[column]) for row in apart(changes.removed))
    return [name for name in dict.fromkeys(names) if name not in gone]


@dataclass(frozen=True)
class Outgrown:
    group: str
    laid_out_for: int
    grow_to: int
    """What the old site should have been laid out for."""
    cables: dict[str, int]
    """How many move or go, by network."""
    message: str


def outgrown(old: Plan, new: Plan, renames: Renames) -> Outgrown | None:
    """Of the first group that is."""
    grown = (
        (before, after)
        for before, after in successors(old, new).items()
        if _laid_out_for(after) > _laid_out_for(before)
        and before.architecture.id == after.architecture.id
    )
    if not (pair := next(grown, None)):
        return None
    before, after = pair
    had, needed = _laid_out_for(before), _laid_out_for(after)
    if not (moved := Counter(str(cable.network) for cable in unplugged(old, new, renames))):
        return None
    networks = ", ".join(f"{count:,} {network}" for network, count in moved.items())
    whose = f"group {after.name}" if new.compute_groups[1:] else "site"
    message = (
        f"The {whose} was laid out for {counted(had, 'unit')}, and is now laid out for {needed:,}."
        f" {counted(moved.total(), 'cable')} must move or go ({networks})."
        f" {_hindsight(old, new, before, needed)}"
        " Set `grow_to` to the final size now, to move them once."
    )
    return Outgrown(after.name, had, needed, dict(moved), message)


def _laid_out_for(compute: ComputeGroup) -> int:
    return compute.grow_to or compute.units


def _with_grow_to(site: Site, compute: ComputeGroup, units: int) -> Site:
    update = {"grow_to": units}
    if not compute.key:
        return site.model_copy(update=update)
    groups = (g.model_copy(update=update) if g.name == compute.name else g for g in site.compute)
    return site.model_copy(update={"compute": tuple(groups)})


def _hindsight(old: Plan, new: Plan, compute: ComputeGroup, units: int) -> str:
    """Planned rather than promised, if other settings have changed as well."""
    setting, site = f"`grow_to: {units}` from the start", _with_grow_to(old.site, compute, units)
    if _only_grows(old, new, compute):
        switches, left = count_switches(site), 0
    else:
        try:
            wiser = plan_site(site)
        except InputError as error:
            return f"{setting} would have needed other settings as well: {error.cause}."
        switches, left = len(wiser.switches), len(unplugged(wiser, new, Renames(wiser, new)))
    more = switches - len(old.switches)
    price = f"for {counted(more, 'more switch')} then" if more > 0 else "with no more switches"
    if left:
        return f"With {setting}, {price}, other changes would still have moved {left:,}."
    return f"{setting} would have avoided that, {price}."


def _only_grows(old: Plan, new: Plan, compute: ComputeGroup) -> bool:
    """Then the old site, laid out for the new size, is a part of the new one."""
    site, group = old.site, f"compute.{compute.name}." if compute.key else ""
    names_parts = site.sheets or site.ports or site.infiniband.discovered or old.absent
    sizes = {group + key for key in ("units", "nodes", "grow_to")}
    return (
        not (names_parts or old.lock.folder or old.tenants)
        and sizes.issuperset(edited_keys(old, new))
        and compute.nodes <= new.compute_group[compute.name].nodes
    )
