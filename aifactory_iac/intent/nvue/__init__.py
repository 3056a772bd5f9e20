"""A Spectrum switch's whole NVUE config, in the syntax of Cumulus Linux 5.15 and later."""

from functools import reduce
from typing import Any

from aifactory_iac.common.trees import Tree, merged, spelt_out
from aifactory_iac.intent.handover import controllers_note
from aifactory_iac.intent.nvue import filters
from aifactory_iac.intent.nvue.access import Logins, snmp_address
from aifactory_iac.intent.nvue.acls import before_bmcs
from aifactory_iac.intent.nvue.bgp import bgp, overlay, router
from aifactory_iac.intent.nvue.interfaces import interfaces
from aifactory_iac.intent.nvue.qos import qos
from aifactory_iac.intent.nvue.rail_leaks import rail_leaks
from aifactory_iac.intent.nvue.switch import Switch
from aifactory_iac.intent.nvue.system import dhcp_relay, maintenance, system
from aifactory_iac.intent.nvue.telemetry import telemetry_export
from aifactory_iac.plan import Plan
from aifactory_iac.plan.releases import release_of

__all__ = ["document", "document_with_forms", "generated", "settings", "switch_config"]


def switch_config(plan: Plan, name: str) -> list[dict[str, Any]]:
    """The document that `nv config replace` takes, as data that the caller may change."""
    return [merged({}, section) for section in document_with_forms(plan, name)]


def document(plan: Plan, name: str) -> list[Tree]:
    return [_header(plan, name), {"set": settings(plan, name)}]


def document_with_forms(plan: Plan, name: str) -> list[Tree]:
    """Quicker to make, to write and to compare. Its sections must be read with `subtree`."""
    return [_header(plan, name), {"set": _with_overrides(plan, name)}]


def settings(plan: Plan, name: str) -> Tree:
    return spelt_out(_with_overrides(plan, name))


def generated(plan: Plan, name: str) -> Tree:
    """The settings before the site's own are merged in."""
    return spelt_out(_sections(Switch.of(plan, name)))


def _header(plan: Plan, name: str) -> Tree:
    header = {
        "model": plan.device[name].model,
        "nvue-api-version": "nvue_v1",
        "rev-id": 1.0,
        "version": f"Cumulus Linux {release_of(plan.site, plan.device[name]).number}",
    }
    return {"header": header}


def _with_overrides(plan: Plan, name: str) -> Tree:
    switch = Switch.of(plan, name)
    return reduce(merged, switch.overrides.values(), _sections(switch))


def _sections(switch: Switch) -> Tree:
    logins, bmcs = Logins.of(switch), before_bmcs(switch)
    sections: Tree = {
        # A later merge would spell the form out, so the other lists join it here.
        "acl": logins.lists(switch, bmcs.pop("acl", {}) | filters.lists(switch.router)),
        **overlay(switch),
        "interface": interfaces(switch),
        "qos": qos(switch),
        "router": router(switch),
        "service": dhcp_relay(switch),
        "system": system(switch, logins.system),
        "vrf": bgp(switch),
    }
    additions = (
        snmp_address(switch),
        bmcs,
        filters.control_plane(switch.router),
        controllers_note(switch.plan, switch.device.name),
        rail_leaks(switch),
        telemetry_export(switch),
    )
    sections = reduce(merged, filter(None, additions), sections)
    sections = merged(sections, maintenance(switch, sections))
    return {key: sections[key] for key in sorted(sections) if sections[key]}
