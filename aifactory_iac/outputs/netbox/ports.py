"""Interfaces, their MACs, and the cables between them."""

from collections.abc import Iterator

from aifactory_iac.common.networks import Role
from aifactory_iac.common.trees import Tree, at
from aifactory_iac.drivers.netbox import Kind, Record, Ref
from aifactory_iac.intent.netplan import Servers
from aifactory_iac.intent.nvue import generated
from aifactory_iac.outputs.netbox import refs
from aifactory_iac.plan import Attachment, Cable, Device, Plan, Purpose
from aifactory_iac.plan.cabling import Medium
from aifactory_iac.planner.addressing.servers import BOND

_ETHERNET = {
    1: "1000base-t",
    10: "10gbase-x-sfpp",
    25: "25gbase-x-sfp28",
    100: "100gbase-x-qsfp28",
    200: "200gbase-x-qsfp56",
    400: "400gbase-x-osfp",
    800: "800gbase-x-osfp",
}
_INFINIBAND = {200: "infiniband-hdr", 400: "infiniband-ndr", 800: "infiniband-xdr"}
_MEDIA = {
    Medium.MULTIMODE: "mmf",
    Medium.SINGLE_MODE: "smf",
    Medium.TWISTED_PAIR: "cat6",
    Medium.DIRECT_ATTACH: "dac-passive",
}
# What an interface has none of is said too, so that a sync takes it away.
_PLAIN = {"type": "virtual", "lag": None, "parent": None, "vrf": None, "mode": ""}
_NO_VLANS: Tree = {"untagged_vlan": None, "tagged_vlans": []}
_KBPS = 1_000_000


def records(plan: Plan) -> Iterator[Record]:
    servers = Servers(plan)
    for device in plan.devices:
        own = {"device": Ref(Kind.DEVICE, device.name), **_PLAIN, **_NO_VLANS}
        for name, fields in _interfaces(plan, servers, device).items():
            yield Record(refs.interface(device.name, name), {**own, "name": name, **fields})
    for (name, port), mac in plan.identities.macs.items():
        fields = {"mac_address": mac.upper(), **refs.on_interface(name, port)}
        yield Record(Ref(Kind.MAC, mac), fields)
    yield from (_cable(plan, cable) for cable in plan.cables)


def _interfaces(plan: Plan, servers: Servers, device: Device) -> dict[str, Tree]:
    name = device.name
    interfaces = dict(_port(plan, name, cable) for cable in plan.cables_of[name])
    bond_of = {}
    for bond, members in _bonds(plan, servers, device):
        interfaces[bond] = {"type": "lag"}
        for port in members:
            interfaces[port]["lag"], bond_of[port] = refs.interface(name, bond), bond
    for attachment in plan.attachments_of.get(name, ()):
        for port in (port for switch, port in attachment.ends() if switch == name):
            interfaces[bond_of.get(port, port)] |= _vlans(attachment)
    for side in plan.arm_sides_of(device):
        interfaces[side.interface] = {"parent": refs.interface(name, side.bmc), "mgmt_only": True}
    own = servers.cabled(device) if device.role.is_server else ()
    parents = {vlan.name: vlan.members[0] for vlan in own if vlan.vlan}
    for address in plan.addresses_of[name]:
        fields = interfaces.setdefault(address.interface, {})
        fields["vrf"] = refs.vrf(address.subnet)
        if parent := parents.get(address.interface):
            fields["parent"] = refs.interface(name, parent)
    return interfaces


def _port(plan: Plan, device: str, cable: Cable) -> tuple[str, Tree]:
    is_a = cable.a_device == device
    end = device, cable.a_port if is_a else cable.b_port
    types = _INFINIBAND if plan.device[cable.b_device].is_infiniband else _ETHERNET
    fields: Tree = {
        "type": types.get(cable.gbps, "other"),
        "speed": cable.gbps * _KBPS,
        "mgmt_only": is_a and cable.purpose is Purpose.MANAGEMENT,
    }
    if mac := plan.identities.macs.get(end):
        fields["primary_mac_address"] = Ref(Kind.MAC, mac)
    if guid := plan.identities.guids.get(end):
        fields["wwn"] = guid.to_bytes(8).hex(":").upper()
    return end[1], fields


def _bonds(plan: Plan, servers: Servers, device: Device) -> Iterator[tuple[str, list[str]]]:
    """By the names that the device's own config gives them."""
    if device.role.is_server:
        bonds = (one for one in servers.cabled(device) if one.kind == "bonds")
        yield from ((bond.name, list(bond.members)) for bond in bonds)
    elif device.name in plan.routers and plan.routers[device.name].segment_mac:
        interfaces = generated(plan, device.name)["interface"]
        members = ((name, list(at(interfaces, name, "bond", "member"))) for name in interfaces)
        yield from (bond for bond in members if bond[1])
    elif device.role is Role.EDGE and plan.site.uplink.routing == "static":
        yield BOND, [c.b_port for c in plan.cables_of[device.name] if c.purpose is Purpose.UPLINK]


def _vlans(attachment: Attachment) -> Tree:
    return {
        "mode": "tagged" if attachment.tagged else "access",
        "untagged_vlan": refs.vlan(attachment.untagged),
        "tagged_vlans": [refs.vlan(subnet) for subnet in attachment.tagged],
    }


def _cable(plan: Plan, cable: Cable) -> Record:
    def termination(device: str, port: str) -> list[Tree]:
        return [{"object_type": refs.INTERFACE_TYPE, "object_id": refs.interface(device, port)}]

    run = plan.cabling.run_of(cable)
    fields = {
        "a_terminations": termination(cable.a_device, cable.a_port),
        "b_terminations": termination(cable.b_device, cable.b_port),
        "label": cable.label,
        "type": _MEDIA[run.medium],
        "length": run.length_m,
        "length_unit": "m",
        "description": run.cable.part,
    }
    return Record(Ref(Kind.CABLE, cable.label), fields, refs.PLANNED)
