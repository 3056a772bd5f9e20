"""All that a switch's config is made from. Where that stays the same, so does the config.

The tests make configs from these inputs alone, so they fail if a config comes to read more.
"""

from collections.abc import Mapping
from typing import NamedTuple

from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.handover import controllers_note
from aifactory_iac.intent.nvue.overrides import overrides_for
from aifactory_iac.plan import Address, Attachment, Cable, Device, Plan, Router, Subnet
from aifactory_iac.plan.moves import OverlayStage
from aifactory_iac.plan.releases import Release, is_drained, release_of
from aifactory_iac.site.sections.access import Access
from aifactory_iac.site.sections.services import Monitoring, Services


class SiteInputs(NamedTuple):
    slug: str
    services: Services
    access: Access
    monitoring: Monitoring
    pools: list[Prefix]
    admins: list[Address]
    overlay: OverlayStage
    moved_from: Mapping[tuple[str, str], str]
    secondary_subnets: Mapping[Subnet, Subnet]


class OwnInputs(NamedTuple):
    device: Device
    router: Router
    cables: list[Cable]
    addresses: list[Address]
    attachments: list[Attachment]
    release: Release
    is_drained: bool
    controllers: Tree
    overrides: str
    """As text, since the order of their keys may number the rules of a list."""


def site_inputs(plan: Plan) -> SiteInputs:
    return SiteInputs(
        plan.slug,
        plan.services,
        plan.site.access,
        plan.site.monitoring,
        [use.prefix for use in plan.pools],
        [plan.oob_address(server.name, server.own_port) for server in plan.admin_servers],
        plan.lock.overlay,
        plan.moved_from,
        plan.secondary_subnets,
    )


def own_inputs(plan: Plan, switch: Device) -> OwnInputs:
    return OwnInputs(
        switch,
        plan.routers[switch.name],
        plan.cables_of[switch.name],
        plan.addresses_of[switch.name],
        plan.attachments_of.get(switch.name, []),
        release_of(plan.site, switch),
        is_drained(plan.site, switch),
        controllers_note(plan, switch.name),
        repr([tree for _, tree in overrides_for(plan.site, switch)]),
    )


def with_same_inputs(old: Plan, new: Plan) -> set[str]:
    """The switches that have them. Of the devices at the far ends, a config reads only the ids."""
    pairs = [(old.device[now.name], now) for now in new.devices if now.name in old.device]
    if site_inputs(old) != site_inputs(new) or any(was.id != now.id for was, now in pairs):
        return set()
    return {
        now.name
        for was, now in pairs
        if was.name in old.routers
        and now.name in new.routers
        and own_inputs(old, was) == own_inputs(new, now)
    }
