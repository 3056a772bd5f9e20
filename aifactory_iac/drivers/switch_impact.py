"""Whether a change of a switch's config touches traffic that flows, or logins that work, today."""

import re
from collections.abc import Collection, Iterator
from enum import StrEnum

from aifactory_iac.common.trees import Tree, at, subtree
from aifactory_iac.drivers import switchd

PREFIX_LISTS = ("router", "policy", "prefix-list")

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
_ACCESS = re.compile(r"system (aaa|api|control-plane|security|ssh-server)|(.* )?acl access-")


class Impact(StrEnum):
    FORWARDING = "Forwarding settings that are in use change, which may interrupt traffic."
    ACCESS = "Who may log in changes, so people and tools may be locked out."
    RESTART = "switchd restarts, which takes all ports down."


def impacts(before: Tree, after: Tree, own_lists: Collection[str] = ()) -> list[Impact]:
    """`own_lists` names the prefix lists that the user wrote, which may never grow unremarked."""
    found = list(dict.fromkeys(_impacts(_with_lists_grown(before, after, own_lists), after)))
    return [Impact.RESTART, *found] if switchd.restarted_by(before, after) else found


def _with_lists_grown(before: Tree, after: Tree, own_lists: Collection[str]) -> Tree:
    """The plan's prefix lists follow its subnets, so one that only gains some harms nobody."""
    earlier, later = at(before, *PREFIX_LISTS), at(after, *PREFIX_LISTS)
    grown = {}
    for key in earlier.keys() & later.keys() - set(own_lists):
        rules = list(at(later, key, "rule").values())
        if all(rule in rules for rule in at(earlier, key, "rule").values()):
            grown[key] = later[key]
    policy = at(before, "router", "policy") | {"prefix-list": earlier | grown}
    return before | {"router": at(before, "router") | {"policy": policy}} if grown else before


def _impacts(before: Tree, after: Tree, path: str = "") -> Iterator[Impact]:
    for key in {**before, **after}:
        was, now, here = before.get(key), after.get(key), f"{path} {key}".lstrip()
        if was == now or _HARMLESS.match(here) or (was is None and _HARMLESS_IF_NEW.match(here)):
            continue
        earlier, later = subtree(was) or {}, subtree(now) or {}
        if earlier or later:
            yield from _impacts(earlier, later, here)
        else:
            yield Impact.ACCESS if _ACCESS.match(here) else Impact.FORWARDING
