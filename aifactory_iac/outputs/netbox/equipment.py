"""The site, its racks and its devices, with their types and roles."""

import re
from collections.abc import Iterator

from aifactory_iac.drivers.netbox import Kind, Record, Ref
from aifactory_iac.outputs.netbox import refs
from aifactory_iac.plan import Device, Plan


def records(plan: Plan) -> Iterator[Record]:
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
