"""What the admin servers do for the site: time, names, logs, and OOB's way to outside services."""

from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import urlsplit

from netaddr import valid_ipv4

from aifactory_iac.common.addresses import Prefix, dotted_quad, merge_prefixes
from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.hosts import InventoryVars
from aifactory_iac.plan import Address, AddressKind, Device, Network, Plan, VrfName
from aifactory_iac.plan.plan import cached_per_plan

_MOST_SERVERS = 3
"""For one service. glibc reads no more name servers than this."""
_NTP_PORT, _DNS_PORT = 123, 53
_WEB_PORTS = {"http": 80, "https": 443}


Name = tuple[int, str]
"""An address and its name."""


def inventory_vars(plan: Plan) -> InventoryVars:
    site, own = plan.site, _addresses(plan)
    ours = {dotted_quad(ip) for vrf in own.values() for ip in vrf}
    listeners = {(s.protocol, s.port) for s in plan.services.syslog if s.host in ours}
    extra = (vlan.subnet for vlan in site.vlans.extra)
    settings = {
        "addresses": sorted(ours),
        "peers": [dotted_quad(ip) for ip in own[VrfName.OOB][:_MOST_SERVERS]],
        "networks": [str(p) for p in merge_prefixes([*(use.prefix for use in plan.pools), *extra])],
        "pods": [str(plan.kubernetes.pod_subnet)] if plan.kubernetes else [],
        "ntp": [host for host in site.services.ntp if host not in ours],
        "dns": [host for host in map(dotted_quad, site.services.dns) if host not in ours],
        "syslog": [f"{protocol}/{port}" for protocol, port in sorted(listeners)],
        "way_out": _way_out(plan),
        **({"tenants": _tenants(plan)} if plan.tenants else {}),
    }
    return InventoryVars(
        {"aifactory_admin": settings, "aifactory_server_ntp": ntp_servers(plan, VrfName.INBAND)}
    )


def ntp_servers(plan: Plan, vrf: str) -> list[str]:
    """Those that a device in this VRF can reach."""
    return _reachable(plan, vrf, list(plan.site.services.ntp))


def dns_servers(plan: Plan, vrf: str) -> list[str]:
    return _reachable(plan, vrf, [dotted_quad(ip) for ip in plan.site.services.dns])


def names(plan: Plan) -> Iterator[Name]:
    """A server's own name is its in-band address, since jobs connect to that."""
    taken, in_band = plan.device.keys(), VrfName.INBAND
    for device, addresses in _named(plan):
        port = device.own_port
        own = min(addresses, key=lambda a: (a.subnet.vrf != in_band, a.interface != port))
        for address in addresses:
            name = f"{device.name}-{address.interface.replace('.', '-')}"
            if address is own or name not in taken:
                yield address.ip, device.name if address is own else name


def senders(plan: Plan) -> Iterator[Name]:
    """Whose log a line from each address belongs in. A controller has a log of its own."""
    oob = VrfName.OOB
    for device, addresses in _named(plan):
        port = device.own_port
        for address in addresses:
            is_own = address.subnet.vrf != oob or address.interface == port
            yield address.ip, device.name if is_own else f"{device.name}-{address.interface}"


@cached_per_plan
def _named(plan: Plan) -> list[tuple[Device, list[Address]]]:
    """Not the rails, of which a large site has a million, nor the customer's end of an uplink."""
    found = defaultdict(list)
    host, rails, outside = AddressKind.HOST, Network.EAST_WEST, VrfName.EXIT
    for address in plan.addresses:
        subnet = address.subnet
        if address.kind is host and subnet.network is not rails and subnet.vrf != outside:
            found[address.device].append(address)
    return [(device, found[device.name]) for device in plan.devices if device.name in found]


def _reachable(plan: Plan, vrf: str, named: list[str]) -> list[str]:
    """HOSTS has no way out, so there the admin servers answer for the servers that are named."""
    own = _addresses(plan)
    stand_ins = [dotted_quad(ip) for ip in own[vrf][:_MOST_SERVERS]]
    elsewhere = {dotted_quad(ip) for other in own if other != vrf for ip in own[other]}
    if vrf == VrfName.HOSTS or (vrf != VrfName.OOB and elsewhere.issuperset(named)):
        return stand_ins
    return named or stand_ins


@cached_per_plan
def _addresses(plan: Plan) -> dict[str, list[int]]:
    """The admin servers' own, by VRF. Their BMCs are not among them."""
    found: dict[str, list[int]] = {VrfName.OOB: [], VrfName.HOSTS: [], VrfName.INBAND: []}
    for admin in plan.admin_servers:
        for address in plan.addresses_of[admin.name]:
            vrf = address.subnet.vrf
            if vrf in found and (vrf != VrfName.OOB or address.interface == admin.own_port):
                found[vrf].append(address.ip)
    return found


def _tenants(plan: Plan) -> Tree:
    """Where packets come from that root on a tenant's node may have made."""
    admins = set(_addresses(plan)[VrfName.INBAND])
    served = (own for own in plan.tenants if any(a.ip in admins for a in own.shared))
    blocks = (block for tenant in plan.tenants for block in tenant.blocks.values())
    return {
        "ports": list(map(str, plan.guarded.blocks)),
        "relays": list(map(_leaf_ends, plan.guarded.blocks)),
        "networks": list(map(str, merge_prefixes(blocks))),
        "served": list(map(str, merge_prefixes(own.blocks[Network.NORTH_SOUTH] for own in served))),
    }


def _leaf_ends(block: Prefix) -> str:
    """The first host of each /30 in it, as an address and a mask with a gap."""
    return f"{dotted_quad(block.first + 1)}/{dotted_quad(int(block.cidr.netmask) | 0b11)}"


def _way_out(plan: Plan) -> Tree:
    first = plan.admin_servers[0]
    vrfs = plan.routers[plan.managed_through[first.name]].vrfs
    next_hop = next(vrf.default_via for vrf in vrfs if vrf.name == VrfName.OOB)
    is_shared = next_hop not in _addresses(plan)[VrfName.OOB]
    switches = {plan.oob_address(s.name, s.own_port).subnet.prefix for s in plan.switches}
    return {
        "shared_address": dotted_quad(next_hop) if is_shared else "",
        "switches": [str(prefix) for prefix in merge_prefixes(sorted(switches))],
        "for_switches": sorted({a for host in _used_by_switches(plan) if (a := _address(host))}),
        "for_all": [
            {"to": _address(host), "protocol": protocol, "port": port}
            for host, protocol, port in dict.fromkeys(_used_by_controllers(plan))
        ],
    }


def _used_by_switches(plan: Plan) -> Iterator[str]:
    """They may reach anything outside. These may also be in-band servers of the site."""
    site = plan.site
    for method in (site.access.tacacs, site.access.radius, site.access.ldap):
        yield from method.servers if method else ()
    yield from (server.host for server in site.services.syslog)
    yield from map(dotted_quad, site.monitoring.collectors)
    yield urlsplit(site.releases.images or "").hostname or ""


def _used_by_controllers(plan: Plan) -> Iterator[tuple[str, str, int]]:
    services = plan.site.services
    for address in map(dotted_quad, services.dns):
        yield from ((address, protocol, _DNS_PORT) for protocol in ("udp", "tcp"))
    yield from ((_address(host), "udp", _NTP_PORT) for host in services.ntp)
    for server in services.syslog:
        yield _address(server.host), server.protocol, server.port
    for url in map(urlsplit, _image_sources(plan)):
        if url.hostname:
            yield _address(url.hostname), "tcp", url.port or _WEB_PORTS[url.scheme]


def _image_sources(plan: Plan) -> Iterator[str]:
    for own in (compute.settings for compute in plan.compute_groups):
        for machine in (own.bmcs.nodes, plan.site.bmcs.support, own.bmcs.nvlink_switches):
            yield from (image.source for image in machine.images)
        if own.dpus.bfb:
            yield own.dpus.bfb.url


def _address(host: str) -> str:
    """Empty for a name, which no filter can match."""
    return host if valid_ipv4(host) else ""
