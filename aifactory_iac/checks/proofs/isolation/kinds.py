"""Switches whose configs connect the same things, so that one can be read for all."""

from collections import defaultdict
from collections.abc import Hashable
from operator import attrgetter

from aifactory_iac.intent.overrides import all_overrides, leaves, overrides_for
from aifactory_iac.intent.tree import Tree
from aifactory_iac.plan import Device, Plan

_CABLE = attrgetter("network", "purpose", "plane")
_SUBNET = attrgetter("subnet.vrf", "subnet.vlan", "subnet.vni")


def kinds(plan: Plan) -> list[list[Device]]:
    """Two of a kind differ only in their addresses and their number of ports of each sort."""
    by_port = {key for key, tree in all_overrides(plan.site) if _names_a_port(tree)}
    alike: dict[Hashable, list[Device]] = defaultdict(list)
    for switch in plan.ethernet_switches:
        name, router = switch.name, plan.routers[switch.name]
        overrides = tuple(key for key, _ in overrides_for(plan.site, switch))
        attachments = plan.attachments_of.get(name, ())
        kind = (
            (switch.network, switch.role, switch.plane, router.evpn, router.vrfs, router.exit),
            frozenset(map(_CABLE, plan.cables_of[name])),
            frozenset(map(_SUBNET, plan.addresses_of[name])),
            frozenset(
                [(a.links[0].network, a.untagged, a.tagged, not a.segment) for a in attachments]
            ),
            overrides if by_port.isdisjoint(overrides) else name,
        )
        alike[kind].append(switch)
    return list(alike.values())


def _names_a_port(override: Tree) -> bool:
    words = (str(word) for path, value in leaves(override) for word in (*path, value))
    return any(word.startswith(("swp", "bond")) for word in words)
