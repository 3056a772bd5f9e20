"""What a site gives to other stacks."""

import json
from collections.abc import Collection

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.intent.inventory import BESIDE_INVENTORY
from aifactory_iac.outputs.inventory import grouped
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
    result: Subnets = [
        {"network": "east-west", "purpose": f"plane {plane} rail {rail}", "prefix": str(prefix)}
        for plane, rail, prefix in site.plan.rails[site.plan.compute_groups[0].name]
        if not any(compute.rails_are_bridged for compute in site.plan.compute_groups)
    ]
    for network, _, purpose, vrf, prefix, gateway, vlan, vni, _, _ in site.plan.subnets:
        if prefix.length < 31:
            row = {"network": network.value, "purpose": purpose, "prefix": str(prefix)}
            more: dict[str, str | int] = {
                "vrf": vrf,
                "vlan": vlan,
                "vni": vni,
                "gateway": gateway and dotted_quad(gateway),
            }
            result.append({**row, **{key: value for key, value in more.items() if value}})
    return result


def inventory(site: ResourceInputs, pods: Collection[int]) -> str:
    """One file for Ansible, to stand beside the site file."""
    groups = grouped(host for host in site.hosts.values() if host.pod in pods)
    children = {group: {"hosts": members} for group, members in groups.items()}
    text = json.dumps({"all": {"vars": site.shared, "children": children}})
    return text.replace(BESIDE_INVENTORY, "{{ inventory_dir }}/generated")
