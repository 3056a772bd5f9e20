"""VRFs, VLANs, prefixes and addresses."""

from collections.abc import Iterator

from aifactory_iac.drivers.netbox import Kind, Record, Ref
from aifactory_iac.outputs.netbox import refs
from aifactory_iac.plan import Address, AddressKind, Plan, Subnet

_AT_THE_SITE = {"scope_type": "dcim.site", "scope_id": refs.SITE}
_ROLES = {AddressKind.LOOPBACK: "loopback", AddressKind.GATEWAY: "anycast"}


def records(plan: Plan) -> Iterator[Record]:
    slug = plan.slug
    # Even the default VRF is the site's own, since two sites may use the same pools.
    for vrf in dict.fromkeys(map(refs.vrf, plan.subnets)):
        yield Record(vrf, {"name": f"{slug}-{vrf.name}"})
    vlans = {refs.vlan(s): s for s in plan.subnets if s.vlan and s not in plan.secondary_subnets}
    for group in dict.fromkeys(map(refs.vlan_group, vlans.values())):
        name = f"{slug}-{group.name}"
        yield Record(group, {"slug": name, **_AT_THE_SITE}, {"name": name})
    yield from map(_vlan, vlans.values())
    yield from map(_prefix, plan.subnets)
    yield from map(_address, plan.addresses)


def _vlan(subnet: Subnet) -> Record:
    fields = {
        "group": refs.vlan_group(subnet),
        "vid": subnet.vlan,
        # Not by its purpose, which a renumbered VLAN would share with the one that it replaces.
        "name": f"vlan{subnet.vlan}",
        "description": f"{subnet.network} {subnet.purpose}, VNI {subnet.vni}",
    }
    return Record(refs.vlan(subnet), fields)


def _prefix(subnet: Subnet) -> Record:
    fields = {
        "vrf": refs.vrf(subnet),
        "prefix": str(subnet.prefix),
        "vlan": refs.vlan(subnet) if subnet.vlan else None,
        "description": f"{subnet.network} {subnet.purpose}",
        **_AT_THE_SITE,
    }
    return Record(Ref(Kind.PREFIX, str(subnet.prefix)), fields)


def _address(address: Address) -> Record:
    fields = {
        "vrf": refs.vrf(address.subnet),
        "address": address.cidr,
        "role": _ROLES.get(address.kind, ""),
        **refs.on_interface(address.device, address.interface),
    }
    return Record(refs.address(address), fields)
