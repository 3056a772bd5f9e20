"""A switch's interfaces: bonds, the management port, the loopback, ports and VLANs."""

from collections.abc import Iterator
from itertools import chain

from aifactory_iac.catalog.ports import in_panel_order
from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.trees import Extended, Filled, Shared, Tree, members
from aifactory_iac.intent.nvue.filters import bindings
from aifactory_iac.intent.nvue.front_panel import MTU, NO_IPV6, front_panel, membership
from aifactory_iac.intent.nvue.qos import UNTRUSTED_PORT
from aifactory_iac.intent.nvue.switch import ENABLED, MANAGEMENT_PORT, MANAGEMENT_VRF, Switch
from aifactory_iac.plan import Attachment, Purpose

_BOND = Shared({"link": {"mtu": MTU}, "type": "bond"})


def interfaces(switch: Switch) -> Filled:
    own = switch.device.name
    attached = {
        port: attachment
        for attachment in switch.plan.attachments_of.get(own, ())
        for name, port in attachment.ends()
        if name == own
    }
    acls = bindings(switch.router)
    management = _management(switch)
    loopback = {"ipv4": {"address": members(switch.addresses["lo"].cidr)}, "type": "loopback"}
    return Filled(
        dict(_bonds(switch, attached, acls)) | {MANAGEMENT_PORT: management, "lo": loopback},
        *front_panel(switch, attached, acls),
        dict(chain(_tenants_uplinks(switch, acls), _vlan_interfaces(switch, acls))),
    )


def _management(switch: Switch) -> Tree:
    address = switch.addresses[MANAGEMENT_PORT]
    return {
        "description": switch.peers[switch.ends.ports.index(MANAGEMENT_PORT)],
        "ipv4": {
            "address": members(address.cidr),
            "dhcp-client": {"state": "disabled"},
            "gateway": members(dotted_quad(address.subnet.gateway)),
        },
        "type": "eth",
        "vrf": MANAGEMENT_VRF,
    }


def _tenants_uplinks(switch: Switch, acls: Tree) -> Iterator[tuple[str, Tree]]:
    for tenant in switch.router.tenants:
        for name in (peer.port for peer in tenant.peers):
            port, _, tag = name.partition(".")
            own = {"acl": acls[name], "base-interface": port, "type": "sub", "vlan": int(tag)}
            if address := switch.addresses.get(name):
                own["ipv4"] = {"address": members(address.cidr)}
            yield name, own | {"vrf": tenant.vrf}


def _bonds(
    switch: Switch, attached: dict[str, Attachment], acls: Tree
) -> Iterator[tuple[str, Extended]]:
    bonds: dict[int, list[str]] = {}
    for port in in_panel_order(attached) if switch.router.segment_mac else ():
        if segment := attached[port].segment:
            bonds.setdefault(segment, []).append(port)
    for segment, ports in bonds.items():
        attachment = attached[ports[0]]
        link = attachment.links[0]
        identity = {"local-id": segment, "mac-address": switch.router.segment_mac, **ENABLED}
        own = {
            "description": link.b_device if link.purpose is Purpose.UPLINK else link.a_device,
            # The bypass lets a server boot over the network before it speaks LACP.
            "bond": {"lacp-bypass": "enabled", "member": members(*ports)},
            "bridge": membership(attachment),
            "evpn": {"multihoming": {"segment": identity}},
        }
        if link.purpose is Purpose.UPLINK:
            own["qos"] = UNTRUSTED_PORT
        if bound := next((acls[port] for port in ports if port in acls), None):
            own["acl"] = bound
        yield _bond_name(switch, ports), (own, _BOND)


def _bond_name(switch: Switch, ports: list[str]) -> str:
    """After its first port as planned, so that a move to a spare port does not rename it."""
    name, moved_from = switch.device.name, switch.plan.moved_from
    planned = (moved_from.get((name, port), port) for port in ports)
    return in_panel_order(planned)[0].replace("swp", "bond")


def _vlan_interfaces(switch: Switch, acls: Tree) -> Iterator[tuple[str, Tree]]:
    for address in switch.vlan_addresses:
        subnet = address.subnet
        own = address, *switch.secondaries.get(address.interface, ())
        gateways = (f"{dotted_quad(a.subnet.gateway)}/{a.subnet.prefix.length}" for a in own)
        anycast = {"address": members(*gateways), **ENABLED, "vrr-state": members("up")}
        settings = {
            "description": subnet.purpose,
            "ipv4": {"address": members(*(a.cidr for a in own)), "vrr": anycast},
            "type": "svi",
            "vlan": subnet.vlan,
            "vrf": subnet.vrf,
        }
        if switch.faces_tenant(subnet):
            settings["ipv6"] = NO_IPV6
        if address.interface in acls:
            settings["acl"] = acls[address.interface]
        yield address.interface, settings
