"""The bridge, EVPN and VXLAN."""

from aifactory_iac.intent.nvue.interfaces import BRIDGE
from aifactory_iac.intent.nvue.switch import ENABLED, Switch
from aifactory_iac.intent.tree import Tree, members
from aifactory_iac.ipv4 import dotted_quad


def overlay(switch: Switch) -> Tree:
    router = switch.router
    if not router.vrfs:
        return {"evpn": ENABLED} if router.evpn else {}
    vlans = {str(a.subnet.vlan): {"vni": members(a.subnet.vni)} for a in switch.vlan_addresses}
    # DHCP answers come back to the relaying switch's own VLAN address, so that is announced.
    evpn = {"route-advertise": {"svi-ip": "enabled"}, **ENABLED}
    vxlan = {
        "arp-nd-suppress": "enabled",
        "decapsulation": {"dscp": {"action": "preserve"}},
        "encapsulation": {"dscp": {"action": "copy"}},
        "flooding": {"head-end-replication": members("evpn"), **ENABLED},
        "source": {"address": dotted_quad(router.loopback)},
        **ENABLED,
    }
    return {
        "bridge": {"domain": {BRIDGE: {"type": "vlan-aware", "vlan": vlans}}} if vlans else {},
        "evpn": {"multihoming": ENABLED, **evpn} if router.segment_mac else evpn,
        "nve": {"vxlan": vxlan},
    }
