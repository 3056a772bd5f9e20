"""Ports and their breakouts, bonds, VLAN interfaces, the loopback and the management port."""

from collections.abc import Iterator
from functools import cache

from aifactory_iac.intent.nvue import telemetry
from aifactory_iac.intent.nvue.switch import ENABLED, MANAGEMENT_PORT, MANAGEMENT_VRF, Link, Switch
from aifactory_iac.intent.tree import Shared, Tree, members
from aifactory_iac.ipv4 import dotted_quad
from aifactory_iac.plan import Attachment, Network, Purpose, VrfName

MTU = 9216
BRIDGE = "br_default"

_DISABLED_CAGE = Shared({"link": {"breakout": members("disabled")}, "type": "swp"})
_PFC_WATCHDOG = Shared({"pfc-watchdog": {"state": "enable"}})
_ADAPTIVE_ROUTING = Shared({"adaptive-routing": ENABLED})
_TRACKED_UPLINK = Shared({"multihoming": {"uplink": "enabled"}})


def interfaces(switch: Switch) -> Tree:
    attached = {
        port: attachment
        for attachment in switch.plan.attachments_of.get(switch.device.name, ())
        for name, port in attachment.ends()
        if name == switch.device.name
    }
    return {
        **dict(_bonds(switch, attached)),
        MANAGEMENT_PORT: _management(switch),
        "lo": {"ipv4": {"address": members(switch.addresses["lo"].cidr)}, "type": "loopback"},
        **dict(_front_panel(switch, attached)),
        **dict(_vlan_interfaces(switch)),
    }


def _management(switch: Switch) -> Tree:
    address, link = switch.addresses[MANAGEMENT_PORT], switch.management
    return {
        "description": f"{link.peer} {link.peer_port}",
        "ipv4": {
            "address": members(address.cidr),
            "dhcp-client": {"state": "disabled"},
            "gateway": members(dotted_quad(address.subnet.gateway)),
        },
        "type": "eth",
        "vrf": MANAGEMENT_VRF,
    }


def _front_panel(switch: Switch, attached: dict[str, Attachment]) -> Iterator[tuple[str, Tree]]:
    by_kind: dict[tuple[Network, Purpose, int], Tree] = {}
    last_cage = 0
    for link in switch.links:
        (cage, lane), port, peer, peer_port, cable = link
        if cage != last_cage and lane is not None:
            last_cage = cage
            yield from _breakout(switch, cage, cable.gbps)
        kind = cable.network, cable.purpose, cable.gbps
        if kind not in by_kind:
            by_kind[kind] = _port(switch, link)
        settings = {"description": f"{peer} {peer_port}", **by_kind[kind]}
        if address := switch.addresses.get(port):
            settings["ipv4"] = {"address": {address.cidr: {}}}
            if address.subnet.vrf != VrfName.DEFAULT:
                settings["vrf"] = address.subnet.vrf
        elif attachment := attached.get(port):
            if not attachment.segment:
                settings["bridge"] = _membership(attachment)
        elif cable.purpose is Purpose.UPLINK:
            settings["vrf"] = VrfName.EXIT
        yield port, settings


def _breakout(switch: Switch, cage: int, gbps: int) -> Iterator[tuple[str, Tree]]:
    run = switch.model.run_of(cage)
    assert run is not None
    yield f"swp{cage}", _split_cage(run.splits[gbps], run.lanes)
    if run.span(gbps) == 2:
        yield f"swp{cage + 1}", _DISABLED_CAGE


@cache
def _split_cage(split: int, lanes: int) -> Shared:
    breakout = {f"{split}x": {"lanes-per-port": str(max(1, lanes // split))}}
    return Shared({"link": {"breakout": breakout}, "type": "swp"})


@cache
def _link(gbps: int) -> Shared:
    # Copper negotiates, since some BMCs and power shelves run at 100M.
    speed = {"speed": f"{gbps}G"} if gbps > 1 else {}
    return Shared({"mtu": MTU, **speed, "state": members("up")})


def _port(switch: Switch, link: Link) -> Tree:
    """What every port with the same network, purpose and speed has."""
    cable, router = link.cable, switch.router
    port: Tree = {"link": _link(cable.gbps), "type": "swp"}
    carries_roce = cable.network is not Network.OOB and cable.purpose is not Purpose.UPLINK
    if cable.purpose is Purpose.FABRIC and router.tracks_uplinks:
        port["evpn"] = _TRACKED_UPLINK
    if carries_roce:
        port["qos"] = _PFC_WATCHDOG
    # Cumulus Linux adapts only over routed ports in the default VRF.
    in_underlay = cable.purpose is Purpose.FABRIC or (cable.rail and not router.evpn)
    if router.adaptive_routing and carries_roce and in_underlay:
        port["router"] = _ADAPTIVE_ROUTING
    if switch.is_lossless:
        port["telemetry"] = telemetry.PORT
    return port


def _membership(attachment: Attachment) -> Shared:
    return _bridge_port(attachment.untagged.vlan, *(subnet.vlan for subnet in attachment.tagged))


@cache
def _bridge_port(untagged: int, *tagged: int) -> Shared:
    vlans: Tree = {"access": untagged}
    if tagged:
        vlans = {"untagged": untagged, "vlan": members(untagged, *tagged)}
    edge = {"admin-edge": "enabled", "bpdu-guard": "enabled"}
    return Shared({"domain": {BRIDGE: {**vlans, "stp": edge}}})


def _bonds(switch: Switch, attached: dict[str, Attachment]) -> Iterator[tuple[str, Tree]]:
    bonds: dict[int, list[Link]] = {}
    for link in switch.links if switch.router.segment_mac else ():
        if (attachment := attached.get(link.port)) and attachment.segment:
            bonds.setdefault(attachment.segment, []).append(link)
    for segment, links in bonds.items():
        first = links[0]
        identity = {"local-id": segment, "mac-address": switch.router.segment_mac, **ENABLED}
        # The bypass lets a server boot over the network before it speaks LACP.
        bond = {"lacp-bypass": "enabled", "member": members(*(link.port for link in links))}
        settings = {
            "description": first.peer,
            "bond": bond,
            "bridge": _membership(attached[first.port]),
            "evpn": {"multihoming": {"segment": identity}},
            "link": {"mtu": MTU},
            "type": "bond",
        }
        yield first.port.replace("swp", "bond"), settings


def _vlan_interfaces(switch: Switch) -> Iterator[tuple[str, Tree]]:
    for address in switch.vlan_addresses:
        subnet = address.subnet
        gateway = f"{dotted_quad(subnet.gateway)}/{subnet.prefix.length}"
        anycast = {"address": members(gateway), **ENABLED, "vrr-state": members("up")}
        settings = {
            "description": subnet.purpose,
            "ipv4": {"address": members(address.cidr), "vrr": anycast},
            "type": "svi",
            "vlan": subnet.vlan,
            "vrf": subnet.vrf,
        }
        yield address.interface, settings
