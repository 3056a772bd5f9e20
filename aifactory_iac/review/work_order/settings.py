"""The settings and service files that differ on the hosts that stay."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass
from functools import cache
from itertools import filterfalse
from sys import intern
from typing import Any, Literal, NamedTuple

from aifactory_iac.common.trees import Shared, Tree, subtree
from aifactory_iac.intent.controllers import BMC_GROUPS
from aifactory_iac.intent.hosts import Host, compute_group_name
from aifactory_iac.intent.inventory import common_variables, group_variables, hosts, rack_group
from aifactory_iac.intent.netplan import Layout, Servers, netplan_of
from aifactory_iac.intent.slurm import partitions
from aifactory_iac.intent.subnet_managers import fabric_name
from aifactory_iac.plan import Device, InfinibandFabric, Plan
from aifactory_iac.review.work_order.effects import Effect, rule_for

_PREFIX = "aifactory_"
# The tables of devices and addresses show these, and the fingerprint changes with everything.
_SHOWN_ELSEWHERE = frozenset(
    {
        "ansible_host",
        *(_PREFIX + name for name in ("role", "model", "rack", "rack_unit", "asn", "loopback")),
        *(_PREFIX + name for name in ("id", "config", "device", "interfaces", "fingerprint")),
    }
)
_NO_VARIABLES = Shared({})
Path = tuple[str, ...]
Files = Callable[[Plan], Iterable[tuple[str, str]]]
"""Gives the path and the text of each."""


class Intents:
    """The inventory is taken whole, so a variable that a role gains is compared unasked."""

    def __init__(self, plan: Plan, new_name: Callable[[str], str] = str) -> None:
        """Hosts and devices go by their names in the new plan."""
        self.shared = _settings(common_variables(plan))
        self._of_groups = {group: _settings(own) for group, own in group_variables(plan).items()}
        if slurm := self.shared.get("slurm"):
            # The inventory has these for all, but each is about one compute group's nodes.
            self.shared["slurm"] = {key: own for key, own in slurm.items() if key != "partitions"}
            for partition in partitions(plan):
                own = {"partitions": {partition.name: slurm["partitions"][partition.name]}}
                self._of_groups[compute_group_name(partition.compute.name)]["slurm"] = own
        self.compute_named = {own.suffix: own.name for own in plan.compute_groups}
        """By the word that its files have in their paths."""
        self.devices = {new_name(device.name): device for device in plan.devices}
        self.hosts: dict[str, Host] = {}
        self._owner: dict[str, str] = {}
        self.groups: dict[str, list[str]] = defaultdict(list)
        alike: dict[Path, Path] = {}
        everyone = self.groups["all"]
        for host in hosts(plan, with_rows=False):
            name, variables = host.name, host.variables
            device = variables.pop("aifactory_device", name)
            if (owner := new_name(device)) != device:
                name = owner + name.removeprefix(device)
            for key in _SHOWN_ELSEWHERE.intersection(variables):
                del variables[key]
            groups = alike.setdefault(host.groups, host.groups)
            self.hosts[name] = Host(host.name, host.pod, groups, variables or _NO_VARIABLES)
            self._owner[name] = owner
            everyone.append(name)
            for group in groups:
                self.groups[group].append(name)
        fabrics = {fabric_name(plan, fabric): fabric for fabric in plan.infiniband}
        self.partitions = {
            name: {new_name(host): own for host, own in _partitions(fabric).items()}
            for name, fabric in fabrics.items()
        }
        self._servers = Servers(plan)
        self._has_netplan = {server.name for server in self._servers.devices}

    def of(self, name: str, *, with_netplan: bool) -> "HostIntent":
        host, device = self.hosts[name], self.device_of(name)
        has_netplan = with_netplan and host.name in self._has_netplan
        return HostIntent(
            host.variables,
            host.groups,
            device.rack,
            self._servers.layout(device) if has_netplan else None,
            {fabric: own[name] for fabric, own in self.partitions.items() if name in own},
        )

    def device_of(self, name: str) -> Device:
        return self.devices[self._owner[name]]

    def with_variables(self, groups: Path) -> Path:
        return tuple(group for group in groups if group in self._of_groups)

    def of_groups(self, groups: Path) -> Tree:
        return {key: value for group in groups for key, value in self._of_groups[group].items()}

    def devices_of(self, names: Iterable[str]) -> list[str]:
        """A BMC or a DPU stands for the server that it is in."""
        return list(dict.fromkeys(map(self._owner.__getitem__, names)))


class HostIntent(NamedTuple):
    """One host's own settings, in a form that is quicker to make and to compare than their tree."""

    variables: Tree
    groups: Path
    rack: str
    netplan: tuple[Layout, list[str]] | None
    infiniband: Tree

    def tree(self) -> Tree:
        tree, rack = _settings(self.variables), rack_group(self.rack)
        tree["groups"] = {group: True for group in self.groups if group != rack}
        if self.netplan:
            tree["netplan"] = netplan_of(*self.netplan)["network"]
        return tree | {"infiniband": self.infiniband}


def _settings(variables: Tree) -> Tree:
    return {k.removeprefix(_PREFIX): v for k, v in variables.items() if k not in _SHOWN_ELSEWHERE}


def _partitions(fabric: InfinibandFabric) -> dict[str, Tree]:
    """By host, the one that its traffic uses."""
    name, pkey, _ = fabric.rest
    of_host = {host: {"partition": name, "pkey": f"0x{pkey:04x}"} for host, p in fabric.guids if p}
    for name, pkey, members in fabric.partitions:
        of_host |= {host: {"partition": name, "pkey": f"0x{pkey:04x}"} for host, _ in members}
    return of_host


@dataclass(frozen=True)
class SettingChange:
    setting: str
    was: Any
    now: Any
    """None where it is not set."""
    hosts: list[str]
    """By their names in the inventory."""

    @property
    def effect(self) -> Effect | None:
        rule = rule_for(self.setting)
        return rule.effect if self.hosts and rule.when(self.was, self.now) else None


def setting_changes(old: Intents, new: Intents, same_netplan: Set[str]) -> list[SettingChange]:
    everyone = staying(old, new, ("all",))
    peers: dict[tuple[Path, Path], set[str]] = defaultdict(set)
    of_old, of_new = cache(old.with_variables), cache(new.with_variables)
    for host in everyone:
        peers[of_old(old.hosts[host].groups), of_new(new.hosts[host].groups)].add(host)
    scopes = [(old.shared, new.shared, set(everyone))]
    scopes += ((old.of_groups(was), new.of_groups(now), own) for (was, now), own in peers.items())
    shared = _merged(
        (path, was, now, [host for host in staying(old, new, _readers(path)) if host in members])
        for earlier, later, members in scopes
        for path, was, now in differences(earlier, later)
    )
    own = _merged(
        (path, was, now, [host])
        for host in everyone
        for path, was, now in _of_host(old, new, host, with_netplan=host not in same_netplan)
    )
    return [*shared, *sorted(own, key=lambda change: change.setting)]


def _of_host(
    old: Intents, new: Intents, host: str, *, with_netplan: bool
) -> Iterable[tuple[Path, Any, Any]]:
    before, after = old.of(host, with_netplan=with_netplan), new.of(host, with_netplan=with_netplan)
    return differences(before.tree(), after.tree()) if before != after else ()


def _readers(path: Path) -> Path:
    """The inventory groups that act on a shared setting. Those of BMCs stand under theirs."""
    is_of_bmcs = path[1:] and path[1] in BMC_GROUPS.values()
    return path[1:2] if is_of_bmcs else rule_for(".".join(path)).groups


def _merged(changes: Iterable[tuple[Path, Any, Any, list[str]]]) -> list[SettingChange]:
    """One for all the hosts on which a setting changes alike."""
    found: list[SettingChange] = []
    alike: dict[Path, dict[str, SettingChange]] = defaultdict(dict)
    for path, was, now, names in changes:
        change = SettingChange(intern(".".join(path)), was, now, names)
        if (first := alike[path].setdefault(repr((was, now)), change)) is change:
            found.append(change)
        else:
            first.hosts.extend(names)
    return found


def staying(old: Intents, new: Intents, groups: Path) -> list[str]:
    """The hosts that are in one of the groups before and after."""
    before = {host for group in groups for host in old.groups[group]}
    return [host for group in groups for host in new.groups[group] if host in before]


def edited_keys(old: Plan, new: Plan) -> list[str]:
    """Two levels deep and without values, since an invalid file may hold a secret."""
    kept = old.compute_group.keys() & new.compute_group.keys()
    keys = []
    for path, *_ in differences(_inputs(old), _inputs(new)):
        words = path[1:] if path[0] == "site" else path[0].split(".")
        depth = 3 if words[0] == "compute" and words[1] in kept else 2
        keys.append(".".join(words[:depth]))
    if not keys and [g.name for g in old.site.compute] != [g.name for g in new.site.compute]:
        return ["compute"]
    if not keys and old.fingerprint != new.fingerprint:
        return ["lock"]
    if not keys and old.warnings != new.warnings:
        return ["warnings"]
    return sorted(set(keys))


def _inputs(plan: Plan) -> Tree:
    """With the compute groups by name."""
    inputs = plan.sources.inputs
    groups = {group["name"]: group for group in inputs["site"].get("compute", ())}
    return inputs | {"site": inputs["site"] | ({"compute": groups} if groups else {})}


def differences(before: Tree, after: Tree, path: Path = ()) -> Iterator[tuple[Path, Any, Any]]:
    """Each value that differs, with None on the side that lacks it."""
    for key in {**before, **after}:
        was, now, here = before.get(key), after.get(key), (*path, str(key))
        if was == now and (key in before) == (key in after):
            continue
        earlier, later = ({} if value is None else _branch(value) for value in (was, now))
        if earlier is None or later is None or not (earlier or later):
            yield here, was, now
        else:
            yield from differences(earlier, later, here)


def _branch(value: object) -> Tree | None:
    """A site file's list is a tuple, as is a subtree with a shared part."""
    is_extended = isinstance(value, tuple) and value and isinstance(value[-1], Shared)
    return subtree(value) if is_extended or isinstance(value, dict) else None


@dataclass(frozen=True)
class FileChange:
    path: str
    status: Literal["added", "removed", "changed"]
    removed: list[str]
    added: list[str]
    """Lines. Both are empty for a file that comes or goes whole."""

    @property
    def effect(self) -> Effect | None:
        """No role deletes a file that is no longer built, and a new one is for something new."""
        rule = rule_for(self.path)
        gone, come = ([x for x in lines if x[:1] != "#"] for lines in (self.removed, self.added))
        return rule.effect if self.status == "changed" and rule.when(gone, come) else None

    def hosts(self, old: Intents, new: Intents) -> list[str]:
        """Those that it is for: a path may name their rack, fabric or compute group."""
        rule = rule_for(self.path)
        hosts, found = staying(old, new, rule.groups), re.match(rule.pattern, self.path)
        named = found.groupdict() if found else {}
        if tenant := named.get("tenant"):
            hosts = [host for host in hosts if host in new.devices]
            hosts = [host for host in hosts if new.devices[host].tenant == tenant]
        if rack := named.get("rack"):
            return [host for host in hosts if new.devices[host].rack == rack]
        if fabric := named.get("fabric"):
            return [host for host in hosts if host in new.partitions[fabric]]
        if "group" in named:
            compute = new.compute_named.get(named["group"] or "")
            return [host for host in hosts if new.device_of(host).compute == compute]
        return hosts


def _as_in(new: Plan, old: Plan, path: str) -> str:
    """A tenant's folder follows its name."""
    top, _, below = path.partition("/")
    name, _, rest = below.partition("/")
    if top != "tenants" or name not in old.tenant:
        return path
    heir = new.tenant_of_vrf.get(old.tenant[name].vrf.name)
    gone = f"{name} (old)" if name in new.tenant else name
    return f"{top}/{heir.name if heir else gone}/{rest}"


def file_changes(old: Plan, new: Plan, files_of: Files) -> list[FileChange]:
    earlier, found = {_as_in(new, old, path): text for path, text in files_of(old)}, []
    for path, text in files_of(new):
        if (before := earlier.pop(path, None)) is None:
            found.append(FileChange(path, "added", [], []))
        elif before != text:
            found.append(FileChange(path, "changed", *_lines_out_and_in(before, text)))
    return found + [FileChange(path, "removed", [], []) for path in earlier]


def _lines_out_and_in(before: str, after: str) -> tuple[list[str], list[str]]:
    """In linear time, unlike difflib: a large site's files have 100,000 lines."""
    was, now = Counter(before.splitlines()), Counter(after.splitlines())
    return _surplus(was, now), _surplus(now, was)


def _surplus(lines: Counter[str], others: Counter[str]) -> list[str]:
    unlike = filterfalse(others.items().__contains__, lines.items())
    return [line for line, count in unlike for _ in range(count - others[line])]
