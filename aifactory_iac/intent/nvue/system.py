"""The switch as a host: its name, the services it offers and those it uses."""

from functools import lru_cache

from aifactory_iac.intent.nvue import telemetry
from aifactory_iac.intent.nvue.switch import ENABLED, MANAGEMENT_VRF, Switch
from aifactory_iac.intent.overrides import overrides_for
from aifactory_iac.intent.tree import Extended, Shared, at, members
from aifactory_iac.ipv4 import dotted_quad
from aifactory_iac.plan.upkeep import release_of
from aifactory_iac.site.sections import Services

# Every switch answers for the gateways with this, so that a host's ARP entry fits them all.
# It is Cumulus Linux's default.
_GATEWAY_MAC = "00:00:5e:00:01:01"
_CONTROL_PLANE = Shared(
    {"acl": {name: members("inbound") for name in ("acl-default-dos", "acl-default-whitelist")}}
)
# What Just Happened runs in Docker. Later releases cannot turn that off, and refuse the setting.
_DOCKER_HAS_STATE = ("5.15", "5.16")
# Otherwise the account that applies configs expires after 180 days, on all switches at once.
_PASSWORDS_NEVER_EXPIRE = Shared({"password-hardening": {"expiration": -1}})


def system(switch: Switch) -> Extended:
    device = switch.device
    own = {"hostname": device.name, "location": f"{device.rack} U{device.rack_unit}"}
    names_mac = bool(switch.vlan_addresses) and not _has_fabric_id(switch)
    release = release_of(switch.plan.site, device).series
    return own, _common(switch.plan.services, release, names_mac, switch.is_lossless)


def _has_fabric_id(switch: Switch) -> bool:
    """The site's own NVUE may choose the gateways' MAC by number, which ours must not hide."""
    overrides = overrides_for(switch.plan.site, switch.device)
    return any(at(tree, "system", "global").get("fabric-id") for _, tree in overrides)


@lru_cache(maxsize=64)
def _common(services: Services, release: str, names_mac: bool, is_lossless: bool) -> Shared:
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
        "docker": {**(ENABLED if release in _DOCKER_HAS_STATE else {}), "vrf": MANAGEMENT_VRF},
        "global": {"fabric-mac": _GATEWAY_MAC} if names_mac else None,
        "ntp": {
            "server": {server: {"iburst": "enabled"} for server in services.ntp},
            **ENABLED,
            "vrf": MANAGEMENT_VRF,
        },
        "security": _PASSWORDS_NEVER_EXPIRE,
        "ssh-server": ENABLED,
        "syslog": {"server": syslog},
        "telemetry": telemetry.SYSTEM if is_lossless else None,
        "wjh": telemetry.DROPS,
    }
    return Shared({key: section for key, section in sections.items() if section})
