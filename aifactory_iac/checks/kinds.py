"""Switches whose configs are so alike that one can be read for all."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from operator import attrgetter

from aifactory_iac.intent.overrides import all_overrides, leaves, overrides_for
from aifactory_iac.intent.tree import Tree
from aifactory_iac.plan import Attachment, Device, Plan
from aifactory_iac.plan.upkeep import is_drained, release_of

_CABLE = attrgetter("network", "purpose", "gbps", "plane")
_ADDRESS = attrgetter("kind", "subnet.network", "subnet.vrf")
# These hold none of a switch's own ports, peers and prefixes, so an override means the same on all.
_SAME_ON_ALL = {"qos", "system"}
# Except where it speaks of these.
_PARTICULAR = ("swp", "bond", "vlan")


def kinds(plan: Plan) -> list[list[Device]]:
    """Two of a kind differ only in their names and their numbers."""
    site = plan.site
    particular = {key for key, tree in all_overrides(site) if _is_particular(tree)}
    moved = {switch for switch, _ in plan.moved_from}
    alike: dict[Hashable, list[Device]] = defaultdict(list)
    for switch in plan.ethernet_switches:
        overrides = tuple(key for key, _ in overrides_for(site, switch))
        is_alone = switch.name in moved or not particular.isdisjoint(overrides)
        alike[switch.name if is_alone else (overrides, _kind(plan, switch))].append(switch)
    return list(alike.values())


def _kind(plan: Plan, switch: Device) -> Hashable:
    name, router = switch.name, plan.routers[switch.name]
    attachments = plan.attachments_of.get(name, ())
    return (
        (switch.network, switch.role, switch.plane, switch.model),
        (release_of(plan.site, switch), is_drained(plan.site, switch)),
        (router.evpn, router.vrfs, router.exit, router.tracked_links, router.adaptive_routing),
        frozenset(Counter(map(_CABLE, plan.cables_of[name])).items()),
        frozenset(Counter(map(_ADDRESS, plan.addresses_of[name])).items()),
        frozenset(map(_sort_of, attachments)),
    )


def _sort_of(attachment: Attachment) -> Hashable:
    links, untagged, tagged, segment = attachment
    return links[0].network, untagged.vrf, *(subnet.vrf for subnet in tagged), not segment


def _is_particular(override: Tree) -> bool:
    words = (str(word) for path, value in leaves(override) for word in (*path, value))
    return bool(override.keys() - _SAME_ON_ALL) or any(w.startswith(_PARTICULAR) for w in words)
