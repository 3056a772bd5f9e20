"""Ports and their breakouts, bonds, VLAN interfaces, the loopback and the management port."""

from collections.abc import Iterator
from functools import cache
from operator import itemgetter

from aifactory_iac.catalog.ports import front_port
from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.trees import Extended, Shared, Tree, members
from aifactory_iac.intent.nvue.filters import bindings
from aifactory_iac.intent.nvue.qos import UNTRUSTED_PORT
from aifactory_iac.intent.nvue.switch import ENABLED, MANAGEMENT_PORT, MANAGEMENT_VRF, Switch
from aifactory_iac.intent.nvue.telemetry import PORT_TELEMETRY
from aifactory_iac.plan import Attachment, Cable, Network, Purpose, Subnet, SubnetKind, VrfName

MTU = 9216
BRIDGE = "br_default"

_KIND = itemgetter(*map(Cable._fields.index, ("network", "purpose", "gbps")))
_DISABLED_CAGE = Shared({"link": {"breakout": members("disabled")}, "type": "swp"})
_BOND = Shared({"link": {"mtu": MTU}, "type": "bond"})
# Without a link-local address, a tenant's node has no IPv6 neighbour on the switch.
_NO_IPV6 = Shared({"state": "disabled"})


def interfaces(switch: Switch) -> Tree:
    own = switch.device.name
    attached = {
        port: attachment
        for attachment in switch.plan.attachments_of.get(own, ())
        for name, port in attachment.ends()
        if name == own
    }
    acls = bindings(switch.router)
    return {
        **dict(_bonds(switch, attached, acls)),
        MANAGEMENT_PORT: _management(switch),
        "lo": {"ipv4": {"address": members(switch.addresses["lo"].cidr)}, "type": "loopback"},
        **_front_panel(switch, attached, acls),
        **dict(_tenants_uplinks(switch, acls)),
        **dict(_vlan_interfaces(switch, acls)),
    }


def _management(switch: Switch) -> Tree:
    address, (_, _, peer, _) = switch.addresses[MANAGEMENT_PORT], switch.management
    return {
        "description": peer,
        "ipv4": {
            "address": members(address.cidr),
            "dhcp-client": {"state": "disabled"},
            "gateway": members(dotted_quad(address.subnet.gateway)),
        },
        "type": "eth",
        "vrf": MANAGEMENT_VRF,
    }


def _front_panel(switch: Switch, attached: dict[str, Attachment], acls: Tree) -> Tree:
    panel: Tree = {}
    addresses, uplink, underlay = switch.addresses, Purpose.UPLINK, VrfName.DEFAULT
    last_cage, last_kind = 0, None
    for (cage, lane), port, peer, cable in switch.links:
        # Neighbouring ports are mostly alike.
        if (kind := _KIND(cable)) != last_kind:
            last_kind, common = kind, _port(switch, cable)
            split_cage, disables_next = _breakout(switch, cage, cable.gbps)
        if cage != last_cage and lane is not None:
            last_cage = cage
            panel[f"swp{cage}"] = split_cage
            if disables_next:
                panel[f"swp{cage + 1}"] = _DISABLED_CAGE

        own: Tree = {"description": peer}
        if port in addresses:
            address = addresses[port]
            own["ipv4"] = {"address": {address.cidr: {}}}
            if address.subnet.vrf != underlay:
                own["vrf"] = address.subnet.vrf
                if _faces_tenant(switch, address.subnet):
                    own["ipv6"] = _NO_IPV6
        elif port in attached:
            if not attached[port].segment:
                own["bridge"] = _membership(attached[port])
        elif cable.purpose is uplink:
            own["vrf"] = VrfName.EXIT
        if port in acls and not (port in attached and attached[port].segment):
            own["acl"] = acls[port]
        # NVUE takes a bond's QoS profiles on the bond, and refuses them on its members.
        if cable.purpose is uplink and port not in attached:
            own["qos"] = UNTRUSTED_PORT
        panel[port] = own, common
    return panel


def _faces_tenant(switch: Switch, subnet: Subnet) -> bool:
    return subnet.vrf in switch.tenants or subnet.kind is SubnetKind.TENANT_MANAGEMENT


def _tenants_uplinks(switch: Switch, acls: Tree) -> Iterator[tuple[str, Tree]]:
    for tenant in switch.router.tenants:
        for name in (peer.port for peer in tenant.peers):
            port, _, tag = name.partition(".")
            own = {"acl": acls[name], "base-interface": port, "type": "sub", "vlan": int(tag)}
            if address := switch.addresses.get(name):
                own["ipv4"] = {"address": members(address.cidr)}
            yield name, own | {"vrf": tenant.vrf}


def _breakout(switch: Switch, cage: int, gbps: int) -> tuple[Shared, bool]:
    """A cage's setting for ports of one speed, and whether that disables the next cage."""
    run = switch.model.run_of(cage)
    assert run is not None
    return _split_cage(run.splits[gbps], run.lanes), run.span(gbps) == 2


@cache
def _split_cage(split: int, lanes: int) -> Shared:
    breakout = {f"{split}x": {"lanes-per-port": str(max(1, lanes // split))}}
    return Shared({"link": {"breakout": breakout}, "type": "swp"})


def _port(switch: Switch, cable: Cable) -> Shared:
    """What every port with the same network, purpose and speed has."""
    router, in_fabric = switch.router, cable.purpose is Purpose.FABRIC
    carries_roce = cable.network is not Network.OOB and cable.purpose is not Purpose.UPLINK
    return _port_settings(
        cable.gbps,
        tracked=cable.purpose in router.tracked_links,
        watched=carries_roce,
        adaptive=router.adaptive_routing and carries_roce and in_fabric,
        measured=switch.is_lossless,
    )


@cache
def _port_settings(
    gbps: int, *, tracked: bool, watched: bool, adaptive: bool, measured: bool
) -> Shared:
    # Copper negotiates, since some BMCs and power shelves run at 100M.
    speed = {"speed": f"{gbps}G"} if gbps > 1 else {}
    settings = {
        "link": {"mtu": MTU, **speed, "state": members("up")},
        "type": "swp",
        "evpn": tracked and {"multihoming": {"uplink": "enabled"}},
        "qos": watched and {"pfc-watchdog": {"state": "enable"}},
        "router": adaptive and {"adaptive-routing": ENABLED},
        "telemetry": measured and PORT_TELEMETRY,
    }
    return Shared({key: value for key, value in settings.items() if value})


def _membership(attachment: Attachment) -> Shared:
    return _bridge_port(attachment.untagged.vlan, *[subnet.vlan for subnet in attachment.tagged])


@cache
def _bridge_port(untagged: int, *tagged: int) -> Shared:
    vlans: Tree = {"access": untagged}
    if tagged:
        vlans = {"untagged": untagged, "vlan": members(untagged, *tagged)}
    edge = {"admin-edge": "enabled", "bpdu-guard": "enabled"}
    return Shared({"domain": {BRIDGE: {**vlans, "stp": edge}}})


def _bonds(
    switch: Switch, attached: dict[str, Attachment], acls: Tree
) -> Iterator[tuple[str, Extended]]:
    bonds: dict[int, list[str]] = {}
    for _, port, _, _ in switch.links if switch.router.segment_mac else ():
        if (attachment := attached.get(port)) and attachment.segment:
            bonds.setdefault(attachment.segment, []).append(port)
    for segment, ports in bonds.items():
        attachment = attached[ports[0]]
        link = attachment.links[0]
        identity = {"local-id": segment, "mac-address": switch.router.segment_mac, **ENABLED}
        own = {
            "description": link.b_device if link.purpose is Purpose.UPLINK else link.a_device,
            # The bypass lets a server boot over the network before it speaks LACP.
            "bond": {"lacp-bypass": "enabled", "member": members(*ports)},
            "bridge": _membership(attachment),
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
    return min(planned, key=lambda port: front_port(port) or ()).replace("swp", "bond")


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
        if _faces_tenant(switch, subnet):
            settings["ipv6"] = _NO_IPV6
        if address.interface in acls:
            settings["acl"] = acls[address.interface]
        yield address.interface, settings
