"""DHCP relay to the admin servers."""

from aifactory_iac.intent.nvue.switch import ENABLED, Switch
from aifactory_iac.intent.tree import Tree, members
from aifactory_iac.ipv4 import dotted_quad
from aifactory_iac.plan import Vrf


def dhcp_relay(switch: Switch) -> Tree:
    relays = {vrf.name: relay for vrf in switch.router.vrfs if (relay := _relay(switch, vrf))}
    return {"dhcp-relay": relays} if relays else {}


def _relay(switch: Switch, vrf: Vrf) -> Tree:
    if not vrf.dhcp_servers:
        return {}
    upstream = [f"vlan{vrf.vlan}_l3"]
    downstream: list[str] = []
    for address in switch.vlan_addresses:
        if address.subnet.vrf == vrf.name:
            has_servers = address.subnet.prefix.holds(vrf.dhcp_servers[0])
            (upstream if has_servers else downstream).append(address.interface)
    if not downstream:
        return {}
    # Group names are unique on the switch, since each one names a service.
    group = f"admin-{vrf.name.lower()}"
    servers = members(*map(dotted_quad, vrf.dhcp_servers))
    return {
        # Option 82 names the switch and the port, which tells the server who is asking.
        "agent": {"remote-id": switch.device.name, **ENABLED, "use-pif-circuit-id": ENABLED},
        "downstream-interface": {name: {"server-group-name": group} for name in downstream},
        "server-group": {group: {"server": servers, "upstream-interface": members(*upstream)}},
        "source-ip": "giaddress",
    }
