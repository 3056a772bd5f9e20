"""The settings and service files that differ on the hosts that stay."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from aifactory_iac.common.trees import Shared, Tree, subtree
from aifactory_iac.intent.controllers import BMC_GROUPS
from aifactory_iac.intent.hosts import Host
from aifactory_iac.intent.inventory import hosts, rack_group, site_variables
from aifactory_iac.intent.netplan import Servers
from aifactory_iac.plan import InfinibandFabric, Plan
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
Path = tuple[str, ...]
Files = Callable[[Plan], Iterable[tuple[str, str]]]
"""Gives the path and the text of each."""


class Intents:
    """The inventory is taken whole, so a variable that a role gains is compared unasked."""

    def __init__(self, plan: Plan, new_name: Callable[[str], str] = str) -> None:
        """Hosts and devices go by their names in the new plan."""
        self.shared = _settings(site_variables(plan))
        self.devices = {new_name(device.name): device for device in plan.devices}
        self.hosts: dict[str, Host] = {}
        self._owner: dict[str, str] = {}
        self.groups: dict[str, list[str]] = defaultdict(list)
        for host in hosts(plan):
            device = host.variables.get("aifactory_device", host.name)
            name = new_name(device) + host.name.removeprefix(device)
            self.hosts[name], self._owner[name] = host, new_name(device)
            for group in ("all", *host.groups):
                self.groups[group].append(name)
        self.partitions = {
            str(fabric.network): {new_name(host): own for host, own in _partitions(fabric).items()}
            for fabric in plan.infiniband
        }
        self._servers = Servers(plan)
        self._has_netplan = {server.name for server in self._servers.devices}

    def of(self, name: str) -> Tree:
        host = self.hosts[name]
        tree = _settings(host.variables)
        rack = rack_group(self.devices[self._owner[name]].rack)
        tree["groups"] = {group: True for group in host.groups if group != rack}
        if host.name in self._has_netplan:
            tree["netplan"] = self._servers.netplan(self.devices[name])["network"]
        tree["infiniband"] = {net: own[name] for net, own in self.partitions.items() if name in own}
        return tree

    def devices_of(self, names: Iterable[str]) -> list[str]:
        """A BMC or a DPU stands for the server that it is in."""
        owners = (self.hosts[name].variables.get("aifactory_device", name) for name in names)
        return list(dict.fromkeys(owners))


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


def setting_changes(old: Intents, new: Intents) -> list[SettingChange]:
    shared = []
    for path, was, now in differences(old.shared, new.shared):
        # The settings of BMCs stand under the name of their group.
        groups = path[1:2] if path[1:] and path[1] in BMC_GROUPS.values() else None
        name = ".".join(path)
        hosts = staying(old, new, groups or rule_for(name).groups)
        shared.append(SettingChange(name, was, now, hosts))
    alike: dict[tuple[Path, str], SettingChange] = {}
    for host in staying(old, new, ("all",)):
        for path, was, now in differences(old.of(host), new.of(host)):
            change = SettingChange(".".join(path), was, now, [])
            alike.setdefault((path, repr((was, now))), change).hosts.append(host)
    return [*shared, *sorted(alike.values(), key=lambda change: change.setting)]


def staying(old: Intents, new: Intents, groups: Path) -> list[str]:
    """The hosts that are in one of the groups before and after."""
    before = {host for group in groups for host in old.groups[group]}
    return [host for group in groups for host in new.groups[group] if host in before]


def edited_keys(old: Plan, new: Plan) -> list[str]:
    """Two levels deep and without values, since an invalid file may hold a secret."""
    keys = []
    for path, *_ in differences(old.sources.inputs, new.sources.inputs):
        keys.append(".".join(path[1:3]) if path[0] == "site" else path[0])
    if not keys and old.fingerprint != new.fingerprint:
        return ["lock"]
    if not keys and old.warnings != new.warnings:
        return ["warnings"]
    return sorted(set(keys))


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
        """Those that it is for: a path may name their rack or their fabric."""
        rule = rule_for(self.path)
        hosts, found = staying(old, new, rule.groups), re.match(rule.pattern, self.path)
        named = found.groupdict() if found else {}
        if rack := named.get("rack"):
            return [host for host in hosts if new.devices[host].rack == rack]
        if fabric := named.get("fabric"):
            return [host for host in hosts if host in new.partitions[fabric]]
        return hosts


def file_changes(old: Plan, new: Plan, files_of: Files) -> Iterator[FileChange]:
    earlier = dict(files_of(old))
    for path, text in files_of(new):
        if (before := earlier.pop(path, None)) is None:
            yield FileChange(path, "added", [], [])
        elif before != text:
            # In linear time, unlike difflib: a large site's files have 100,000 lines.
            was, now = Counter(before.splitlines()), Counter(text.splitlines())
            yield FileChange(path, "changed", [*(was - now).elements()], [*(now - was).elements()])
    yield from (FileChange(path, "removed", [], []) for path in earlier)
