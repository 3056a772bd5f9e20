"""The switch as a host: its name and identity, services, DHCP relay and drain."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.snippets import IDENTITY, Identity
from aifactory_iac.common.trees import Filled, Form, Shared, Tree, at, members, merged
from aifactory_iac.intent.nvue.switch import ENABLED, MANAGEMENT_VRF, Switch
from aifactory_iac.intent.nvue.telemetry import DROPS, HISTOGRAMS
from aifactory_iac.plan import Plan, SubnetKind, Vrf
from aifactory_iac.plan.plan import cached_per_plan
from aifactory_iac.plan.releases import is_drained, release_of
from aifactory_iac.site.sections.services import Services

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


def system(switch: Switch, access: Shared) -> Filled:
    """With the settings of `access` merged in."""
    device = switch.device
    texts = device.name, f"{device.rack} U{device.rack_unit}", _identity(switch).text
    names_mac = bool(switch.vlan_addresses) and not _has_fabric_id(switch)
    release = release_of(switch.plan.site, device).series
    form = _forms(switch.plan)(release, names_mac, switch.is_lossless, access)
    return Filled({}, form, texts, {})


def _has_fabric_id(switch: Switch) -> bool:
    """The site's own NVUE may choose the gateways' MAC by number, which ours must not hide."""
    return any(at(tree, "system", "global").get("fabric-id") for tree in switch.overrides.values())


@cached_per_plan
def _forms(plan: Plan) -> Callable[[str, bool, bool, Shared], Form]:
    return cache(partial(_form, plan.services))


def _form(
    services: Services, release: str, names_mac: bool, is_lossless: bool, access: Shared
) -> Form:
    dns = {dotted_quad(server): {"vrf": MANAGEMENT_VRF} for server in services.dns}
    syslog = {
        server.host: {"port": server.port, "protocol": server.protocol, "vrf": MANAGEMENT_VRF}
        for server in services.syslog
    }
    sections: dict[str, Tree | None] = {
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
        "telemetry": HISTOGRAMS if is_lossless else None,
        "wjh": DROPS,
    }
    whole = merged({key: section for key, section in sections.items() if section}, access)
    common = {key: Shared(section) for key, section in whole.items()}

    def make(texts: Sequence[str]) -> Tree:
        name, location, identity = texts
        own = {"hostname": name, "location": location, **common}
        return merged(own, IDENTITY.holding(identity)["system"])

    return Form(make, 3)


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
    guarded = (
        a for a in switch.addresses.values() if a.subnet.kind is SubnetKind.TENANT_MANAGEMENT
    )
    downstream += (address.interface for address in guarded if address.subnet.vrf == vrf.name)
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


def _identity(switch: Switch) -> Identity:
    plan, name = switch.plan, switch.device.name
    ids = _ids_unlike_names(plan)
    overridden = (at(tree, "interface") for tree in switch.overrides.values())
    described = {port for own in overridden for port in own if "description" in at(own, port)}
    far_ends = {}
    has_such = described or name in _beside_unlike_ids(plan)
    for cable in plan.cables_of[name] if has_such else ():
        port, peer, peer_port = cable.seen_from(name)
        if peer in ids or port in described:
            far_ends[port] = f"{plan.device[peer].id} {peer_port}"
    is_spectrum_1 = switch.model.chip == "spectrum-1"
    return Identity(plan.slug, switch.device.id, far_ends, is_spectrum_1)


@cached_per_plan
def _ids_unlike_names(plan: Plan) -> set[str]:
    site = plan.slug
    return {device.name for device in plan.devices if device.name != f"{site}-{device.id}"}


@cached_per_plan
def _beside_unlike_ids(plan: Plan) -> set[str]:
    cables = ((name, cable) for name in _ids_unlike_names(plan) for cable in plan.cables_of[name])
    return {c.b_device if c.a_device == name else c.a_device for name, c in cables}


def maintenance(switch: Switch, config: Tree) -> Tree:
    """What to merge into `config`.

    Maintenance mode moves routed traffic only. A server stops sending on a bond's link when it
    loses the carrier, so the members are shut down, and not the bond.
    """
    if not is_drained(switch.plan.site, switch.device):
        return {}
    interfaces = at(config, "interface")
    ports: Tree = {
        port: {"link": {"state": {"up": None, "down": {}}}}
        for name in interfaces
        if at(interfaces, name, "evpn", "multihoming", "segment")
        for port in at(interfaces, name, "bond", "member")
    }
    return {"interface": ports, "maintenance": {"unit": {"all-protocols": {"mode": "enabled"}}}}
