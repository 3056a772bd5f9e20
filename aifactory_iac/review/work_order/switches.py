"""What changes in the configs of the Ethernet switches that stay."""

from collections.abc import Iterator
from dataclasses import dataclass

from aifactory_iac.drivers.nvue.trees import commands
from aifactory_iac.intent.nvue import document
from aifactory_iac.intent.tree import Tree, at, merged, subtree
from aifactory_iac.plan import Plan

_FORWARDING = ("acl", "bridge", "evpn", "interface", "nve", "qos", "router", "vrf")


@dataclass(frozen=True)
class SwitchChange:
    name: str
    commands: list[str]
    release: str | None
    """The one to install, if it is another."""
    disruptive: bool
    """Whether the commands touch traffic that flows today."""


def switch_changes(old: Plan, new: Plan) -> Iterator[SwitchChange]:
    for name in (switch.name for switch in new.ethernet_switches if switch.name in old.routers):
        earlier, later = document(old, name), document(new, name)
        if earlier == later:
            continue
        before, after = earlier[1]["set"], later[1]["set"]
        removed, added = merged({}, _beyond(before, after)), merged({}, _beyond(after, before))
        was, release = earlier[0]["header"]["version"], later[0]["header"]["version"]
        if removed or added or release != was:
            # Only unsetting needs the whole config as plain data, which is slow to make.
            lines = commands(removed, added, merged({}, after) if removed else {})
            disruptive = _disturbs(before, removed, added)
            yield SwitchChange(name, lines, None if release == was else release, disruptive)


def _beyond(tree: Tree, other: Tree) -> Tree:
    """The settings that `other` lacks, or has with another value."""
    result: Tree = {}
    for key, value in tree.items():
        if key in other and value == other[key]:
            continue
        own, theirs = subtree(value), subtree(other.get(key))
        if own is None or theirs is None:
            result[key] = value
        elif inner := _beyond(own, theirs):
            result[key] = inner
    return result


def _disturbs(before: Tree, removed: Tree, added: Tree) -> bool:
    """Additions are harmless, except a drain, and a filter or link setting on a port in use."""
    in_use = at(added, "interface").keys() & at(before, "interface").keys()
    return (
        any(_more_than_descriptions(at(removed, section)) for section in _FORWARDING)
        or "maintenance" in added
        or any(at(added, "interface", port).keys() & {"acl", "link"} for port in in_use)
    )


def _more_than_descriptions(tree: Tree) -> bool:
    return any(
        _more_than_descriptions(value) if isinstance(value, dict) and value else True
        for key, value in tree.items()
        if key != "description"
    )
