"""The plan as NetBox's objects."""

import re
from collections.abc import Iterator

from aifactory_iac.drivers.netbox import Kind, Record, Ref
from aifactory_iac.outputs.netbox import ports, refs
from aifactory_iac.plan import Address, AddressKind, Device, Plan, Subnet

_AT_THE_SITE = {"scope_type": "dcim.site", "scope_id": refs.SITE}
_ROLES = {AddressKind.LOOPBACK: "loopback", AddressKind.GATEWAY: "anycast"}


def tag_of(plan: Plan) -> str:
    return f"aifactory-{plan.slug}"


def records(plan: Plan) -> Iterator[Record]:
    for part in (_equipment, ports.records, _ipam):
        yield from part(plan)


def _equipment(plan: Plan) -> Iterator[Record]:
    site = {"name": plan.site.name, **refs.PLANNED}
    yield Record(refs.SITE, {"slug": plan.slug}, site)
    for rack in plan.racks:
        fields = {"site": refs.SITE, "name": rack.name, "u_height": rack.budget.height_u}
        yield Record(Ref(Kind.RACK, rack.name), fields, refs.PLANNED)
    for kind, name_of in ((Kind.MANUFACTURER, _maker), (Kind.ROLE, _role)):
        for name in dict.fromkeys(map(name_of, plan.devices)):
            yield Record(Ref(kind, name), {"slug": _slug(name)}, {"name": name})
    yield from map(_device_type, {_type(device): device for device in plan.devices}.values())
    yield from (_device(plan, device) for device in plan.devices)


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")


def _maker(device: Device) -> str:
    """The catalog knows no server's maker."""
    return "NVIDIA" if device.is_switch else "Unspecified"


def _role(device: Device) -> str:
    return f"{device.network} {device.role}".strip()


def _type(device: Device) -> str:
    """Apart from a library's type of the model, whose templates would add ports of other names."""
    return f"{device.model} ({device.chassis.height_u}U)"


def _device_type(device: Device) -> Record:
    name, chassis = _type(device), device.chassis
    initial = {
        "manufacturer": Ref(Kind.MANUFACTURER, _maker(device)),
        "model": name,
        "weight": chassis.weight_kg,
        "weight_unit": "kg",
    }
    fields = {"slug": f"aifactory-{_slug(name)}", "u_height": chassis.height_u}
    return Record(Ref(Kind.DEVICE_TYPE, name), fields, initial)


def _device(plan: Plan, device: Device) -> Record:
    addresses = {own.interface: refs.address(own) for own in plan.addresses_of[device.name]}
    bmc = next((port for port, kind in device.controllers.items() if kind == "bmc"), "")
    fields = {
        "site": refs.SITE,
        "name": device.name,
        "role": Ref(Kind.ROLE, _role(device)),
        "device_type": Ref(Kind.DEVICE_TYPE, _type(device)),
        "rack": Ref(Kind.RACK, device.rack),
        "position": device.rack_unit,
        "face": "front",
        "primary_ip4": addresses.get(device.own_port),
        "oob_ip": addresses.get(device.own_port if device.is_switch else bmc),
    }
    # Without a sheet, the serial number is the operators' to fill in.
    if serial := plan.identities.serials.get((device.name, "")):
        fields["serial"] = serial
    return Record(Ref(Kind.DEVICE, device.name), fields, refs.PLANNED)


def _ipam(plan: Plan) -> Iterator[Record]:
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
