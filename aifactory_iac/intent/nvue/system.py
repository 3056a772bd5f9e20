"""The switch as a host: its name, the services it offers and those it uses."""

from functools import lru_cache

from aifactory_iac.intent.nvue import telemetry
from aifactory_iac.intent.nvue.switch import ENABLED, MANAGEMENT_VRF, Switch
from aifactory_iac.intent.tree import Extended, Shared, members
from aifactory_iac.ipv4 import dotted_quad
from aifactory_iac.site.sections import Services

# Every switch answers for the gateways with this, so that a host's ARP entry fits them all.
_ANYCAST_MAC = "44:38:39:ff:00:ff"
_CONTROL_PLANE = Shared(
    {"acl": {name: members("inbound") for name in ("acl-default-dos", "acl-default-whitelist")}}
)


def system(switch: Switch) -> Extended:
    device = switch.device
    own = {"hostname": device.name, "location": f"{device.rack} U{device.rack_unit}"}
    common = _common(switch.plan.services, bool(switch.vlan_addresses), switch.is_lossless)
    return own, common


@lru_cache(maxsize=16)
def _common(services: Services, has_gateways: bool, is_lossless: bool) -> Shared:
    dns = {dotted_quad(server): {"vrf": MANAGEMENT_VRF} for server in services.dns}
    syslog = {
        server.host: {"port": server.port, "protocol": server.protocol, "vrf": MANAGEMENT_VRF}
        for server in services.syslog
    }
    sections = {
        "api": ENABLED,
        "config": {"auto-save": ENABLED},
        "control-plane": _CONTROL_PLANE,
        "date-time": {"timezone": "Etc/UTC"},
        "dns": {**({"domain": services.domain} if services.domain else {}), "server": dns},
        "global": {"anycast-mac": _ANYCAST_MAC} if has_gateways else None,
        "ntp": {
            "server": {server: {"iburst": "enabled"} for server in services.ntp},
            **ENABLED,
            "vrf": MANAGEMENT_VRF,
        },
        "ssh-server": ENABLED,
        "syslog": {"server": syslog},
        "telemetry": telemetry.SYSTEM if is_lossless else None,
        "wjh": telemetry.DROPS,
    }
    return Shared({key: section for key, section in sections.items() if section})
