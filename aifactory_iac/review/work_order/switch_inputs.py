"""All that a switch's config is made from. Where that stays the same, so does the config.

The tests make configs from these inputs alone, so they fail if a config comes to read more.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.trees import Tree, at
from aifactory_iac.intent.handover import controllers_note
from aifactory_iac.intent.nvue.overrides import overrides_for
from aifactory_iac.plan import Address, Attachment, Cable, Device, Plan, Router, Subnet
from aifactory_iac.plan.moves import OverlayStage
from aifactory_iac.plan.releases import Release, is_drained, release_of
from aifactory_iac.site.sections.access import Access
from aifactory_iac.site.sections.services import Monitoring, Services


class PortInputs(NamedTuple):
    """Of the settings that follow from a switch's ports, and of some others."""

    device: Device
    router: Router
    cables: list[Cable]
    addresses: list[Address]
    attachments: list[Attachment]
    is_drained: bool
    controllers: Tree
    overrides: str
    """The site's own NVUE, but for most of `system`."""
    slug: str
    overlay: OverlayStage
    moved_from: Mapping[tuple[str, str], str]
    secondary_subnets: Mapping[Subnet, Subnet]


class SystemInputs(NamedTuple):
    """Of the rest: what the switch is as a host."""

    release: Release
    overrides: str
    """As text, since the order of their keys may number the rules of a list."""
    services: Services
    access: Access
    monitoring: Monitoring
    pools: list[Prefix]
    admins: list[Address]


class Inputs:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._pools = [use.prefix for use in plan.pools]
        self._admins = [plan.oob_address(own.name, own.own_port) for own in plan.admin_servers]

    def of(self, name: str) -> tuple[PortInputs, SystemInputs]:
        plan, site, switch = self._plan, self._plan.site, self._plan.device[name]
        overrides = [tree for _, tree in overrides_for(site, switch)]
        of_ports = PortInputs(
            switch,
            plan.routers[name],
            plan.cables_of[name],
            plan.addresses_of[name],
            plan.attachments_of.get(name, []),
            is_drained(site, switch),
            controllers_note(plan, name),
            repr([own for own in map(_bearing_on_ports, overrides) if own]),
            plan.slug,
            plan.lock.overlay,
            plan.moved_from,
            plan.secondary_subnets,
        )
        shared = plan.services, site.access, site.monitoring, self._pools, self._admins
        return of_ports, SystemInputs(release_of(site, switch), repr(overrides), *shared)


def _bearing_on_ports(override: Tree) -> Tree:
    """The ports' far ends are noted in a snippet, under `system config`."""
    system = at(override, "system")
    is_apart = system and "config" not in system
    return {key: own for key, own in override.items() if not (is_apart and key == "system")}


def with_same_inputs(old: Plan, new: Plan) -> tuple[set[str], set[str]]:
    """The switches whose ports' inputs are the same, and those of them whose others are too."""
    # Of the devices at the far ends, a config reads only the ids.
    if any(old.device.get(device.name, device).id != device.id for device in new.devices):
        return set(), set()
    before, after, same_ports, same = Inputs(old), Inputs(new), set(), set()
    for name in old.routers.keys() & new.routers.keys():
        (ports, system), (new_ports, new_system) = before.of(name), after.of(name)
        if ports == new_ports:
            same_ports.add(name)
            if system == new_system:
                same.add(name)
    return same_ports, same


def without_ports(plan: Plan) -> Plan:
    """The same plan, for configs that leave out the front panel, which takes most of their time."""
    management = {
        name: [c for c in plan.cables_of[name] if c.a_port == port and c.a_device == name]
        for name, port in ((switch.name, switch.own_port) for switch in plan.ethernet_switches)
    }
    view = replace(plan)
    vars(view).update(vars(plan), cables_of={**plan.cables_of, **management}, attachments_of={})
    return view
