"""What changes in the configs of the Ethernet switches that stay."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from aifactory_iac.common.trees import Tree, at, merged, only_in, subtree
from aifactory_iac.drivers.nvue.commands import commands
from aifactory_iac.intent.nvue import document
from aifactory_iac.intent.nvue.overrides import overrides_for
from aifactory_iac.plan import Plan
from aifactory_iac.review.work_order.changes import Renames
from aifactory_iac.review.work_order.effects import ACCESS, RECONFIGURED, Effect

# Each is matched with a setting's words. A change that none of them knows counts as disruptive.
_HARMLESS = re.compile(
    r"(.+ description|interface \S+ telemetry|service dhcp-relay"
    r"|system (contact|date-time|dns|docker|hostname|location|message|ntp|snmp-server|syslog)"
    r"|system (telemetry|wjh|config snippet aifactory(-\w+)?))$"
)
_HARMLESS_IF_NEW = re.compile(
    r"((acl|interface|vrf) \S+|(interface \S+ )?bridge domain \S+ vlan \S+"
    r"|vrf \S+ router bgp (neighbor|peer-group|address-family \S+ (aggregate-route|network)) \S+"
    r"|router policy (prefix-list|route-map|community-list) \S+"
    r"|system aaa user (?!cumulus$)\S+|system aaa user \S+ ssh authorized-key \S+)$"
)
_PREFIX_LISTS = ("router", "policy", "prefix-list")
_ACCESS = re.compile(r"system (aaa|api|control-plane|security|ssh-server)|(.* )?acl access-")


@dataclass(frozen=True)
class SwitchChange:
    name: str
    commands: list[str]
    release: str | None
    """The one to install, if it is another."""
    disruptive: bool
    """Whether the commands touch traffic that flows, or logins that work, today."""


def switch_changes(
    old: Plan, new: Plan, renames: Renames
) -> Iterator[tuple[SwitchChange, list[Effect]]]:
    old_names = {renames.new_name(name): name for name in old.routers}
    for name in (switch.name for switch in new.ethernet_switches if switch.name in old_names):
        earlier, later = document(old, old_names[name]), document(new, name)
        if earlier == later:
            continue
        before, after = earlier[1]["set"], later[1]["set"]
        removed, added = merged({}, only_in(before, after)), merged({}, only_in(after, before))
        was, release = earlier[0]["header"]["version"], later[0]["header"]["version"]
        if removed or added or release != was:
            # Only unsetting needs the whole config as plain data, which is slow to make.
            lines = commands(removed, added, merged({}, after) if removed else {})
            judged = _with_lists_grown(before, after, new, name)
            effects = list(dict.fromkeys(_effects(judged, after)))
            install = None if release == was else release
            yield SwitchChange(name, lines, install, bool(effects)), effects


def _with_lists_grown(before: Tree, after: Tree, plan: Plan, name: str) -> Tree:
    """The plan's prefix lists follow its subnets, so one that only gains some harms nobody."""
    own = (at(tree, *_PREFIX_LISTS) for _, tree in overrides_for(plan.site, plan.device[name]))
    earlier, later = at(before, *_PREFIX_LISTS), at(after, *_PREFIX_LISTS)
    grown = {}
    for key in earlier.keys() & later.keys() - {key for lists in own for key in lists}:
        rules = list(at(later, key, "rule").values())
        if all(rule in rules for rule in at(earlier, key, "rule").values()):
            grown[key] = later[key]
    policy = at(before, "router", "policy") | {"prefix-list": earlier | grown}
    return before | {"router": at(before, "router") | {"policy": policy}} if grown else before


def _effects(before: Tree, after: Tree, path: str = "") -> Iterator[Effect]:
    for key in {**before, **after}:
        was, now, here = before.get(key), after.get(key), f"{path} {key}".lstrip()
        if was == now or _HARMLESS.match(here) or (was is None and _HARMLESS_IF_NEW.match(here)):
            continue
        earlier, later = subtree(was) or {}, subtree(now) or {}
        if earlier or later:
            yield from _effects(earlier, later, here)
        else:
            yield ACCESS if _ACCESS.match(here) else RECONFIGURED
