"""An NVUE config for each switch, and a netplan file for each server."""

from collections.abc import Iterator
from functools import lru_cache

from aifactory_iac.common.trees import Filled, Form
from aifactory_iac.intent.netplan import Layout, Servers, netplan_of
from aifactory_iac.intent.nvue import document_with_forms, settings
from aifactory_iac.intent.nvue.access import has_references, without_references
from aifactory_iac.intent.ztp import starts
from aifactory_iac.outputs.files import File
from aifactory_iac.outputs.yaml_text import HEADING, dump
from aifactory_iac.plan import Device, Plan


def switch_files(plan: Plan, part: slice = slice(None)) -> Iterator[File]:
    # ZTP applies a file as it stands, so it needs one without references.
    by_ztp = starts(plan) if has_references(plan.site) else {}
    for switch in plan.ethernet_switches[part]:
        header, body = document_with_forms(plan, switch.name)
        yield File(f"switches/{switch.name}.yaml", dump([header, body], HEADING))
        if switch.name in by_ztp:
            first = {"set": without_references(settings(plan, switch.name))}
            yield File(f"provisioning/switches/{switch.name}.yaml", dump([header, first], HEADING))


def netplan_files(plan: Plan) -> Iterator[File]:
    servers = Servers(plan)
    for server in servers.devices:
        yield File(f"netplan/{server.name}.yaml", netplan_text(servers, server))


def netplan_text(servers: Servers, server: Device) -> str:
    layout, addresses = servers.layout(server)
    return dump({"network": Filled({}, _form(layout, len(addresses)), addresses, {})}, HEADING)


@lru_cache(maxsize=256)
def _form(layout: Layout, addresses: int) -> Form:
    return Form(lambda texts: netplan_of(layout, texts)["network"], addresses)
