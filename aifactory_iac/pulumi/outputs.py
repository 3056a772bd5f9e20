"""What a site gives to other stacks."""

import json
from collections.abc import Collection

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.inventory import BESIDE_INVENTORY, site_variables
from aifactory_iac.outputs.inventory import grouped, variables_of_groups
from aifactory_iac.plan import AddressKind
from aifactory_iac.pulumi.inputs import ResourceInputs

Addresses = dict[str, dict[str, str]]
Subnets = list[dict[str, str | int]]

_OWN = (AddressKind.HOST, AddressKind.LOOPBACK)


def addresses(site: ResourceInputs, pods: Collection[int]) -> Addresses:
    """By device and interface. A switch's ends of its links are left out."""
    found = {
        device.name: {
            a.interface: a.cidr for a in site.plan.addresses_of[device.name] if a.kind in _OWN
        }
        for device in site.plan.devices
        if device.pod in pods
    }
    return {name: own for name, own in found.items() if own}


def subnets(site: ResourceInputs) -> Subnets:
    """Routed rails count once each, not once for each link."""
    result: Subnets = []
    for compute in (own for own in site.plan.compute_groups if not own.rails_are_bridged):
        whose = f"{compute.name} " if compute.number else ""
        for plane, rail, prefix in site.plan.rails[compute.name]:
            purpose = f"{whose}plane {plane} rail {rail}"
            result.append({"network": "east-west", "purpose": purpose, "prefix": str(prefix)})
    for own in site.plan.subnets:
        if own.prefix.length < 31:
            row = {"network": own.network.value, "purpose": own.purpose, "prefix": str(own.prefix)}
            more: dict[str, str | int] = {
                "vrf": own.vrf,
                "vlan": own.vlan,
                "vni": own.vni,
                "gateway": own.gateway and dotted_quad(own.gateway),
            }
            result.append({**row, **{key: value for key, value in more.items() if value}})
    return result


def inventory(site: ResourceInputs, pods: Collection[int]) -> str:
    """One file for Ansible, to stand beside the site file."""
    groups = grouped(host for host in site.hosts.values() if host.pod in pods)
    children: Tree = {group: {"hosts": members} for group, members in groups.items()}
    for group, own in variables_of_groups(site.plan).items():
        if group in children:
            children[group]["vars"] = own
    text = json.dumps({"all": {"vars": site_variables(site.plan), "children": children}})
    return text.replace(BESIDE_INVENTORY, "{{ inventory_dir }}/generated")
