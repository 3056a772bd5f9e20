"""The settings and service files that differ on the hosts that stay."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from aifactory_iac.common.trees import Shared, Tree, subtree
from aifactory_iac.plan import Plan
from aifactory_iac.review.work_order.effects import Effect, rule_for
from aifactory_iac.review.work_order.intents import Intents

Path = tuple[str, ...]
Files = Callable[[Plan], Iterable[tuple[str, str]]]
"""Gives the path and the text of each."""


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
        groups = path[1:2] if path[1:] and path[1].endswith("_bmcs") else None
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
