"""Each tenant has its sessions with the customer's routers, and its routes to shared servers."""

from collections.abc import Iterator
from functools import lru_cache

from aifactory_iac.checks.proofs.route_maps import Filter, route_map
from aifactory_iac.checks.proofs.routing.bgp import IPV4, instance
from aifactory_iac.checks.proofs.routing.config import FinalConfig, Outage
from aifactory_iac.checks.proofs.routing.ports import tagged_uplink
from aifactory_iac.checks.proofs.routing.uplinks import LEAK, sessions
from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.trees import Tree, at, merged
from aifactory_iac.plan import SubnetKind, VrfName
from aifactory_iac.plan.records import HostRoute, TenantRouting


def tenants(reading: FinalConfig) -> Iterator[Outage]:
    for tenant in reading.router.tenants:
        # The link goes on carrying the operator and the other tenants.
        yield from (stop._replace(dead=()) for stop in _way_out(reading, tenant))
        for leak in tenant.leaks:
            yield from _imports(reading, tenant.vrf, leak.vrf, leak.servers)
            yield from _imports(reading, leak.vrf, tenant.vrf, tuple(n.ip for n in leak.nodes))
    for host in reading.host_routes.values():
        yield from _host_route(reading, host)
    yield from _relayed(reading)


def _way_out(reading: FinalConfig, tenant: TenantRouting) -> Iterator[Outage]:
    exit_ = reading.router.exit
    if not (exit_ and tenant.peers and tenant.announced):
        return
    for peer in tenant.peers:
        yield from tagged_uplink(reading, peer.port, tenant.vrf, is_numbered=bool(peer.address))
    own = exit_._replace(peers=tenant.peers, announced=(tenant.announced,))
    yield from sessions(reading, tenant.vrf, own)
    path = (*instance(tenant.vrf), *IPV4, "aggregate-route", str(tenant.announced))
    if path[-1] not in at(reading.config, *path[:-1]):
        message = f"VRF {tenant.vrf} does not announce {tenant.announced}, so nothing comes back."
        yield reading.outage("no-exit", tenant.vrf, message, path)


def _imports(
    reading: FinalConfig, into: str, source: str, ips: tuple[int, ...]
) -> Iterator[Outage]:
    path = (*instance(into), *LEAK)
    name = reading.value(*path, "route-map")
    rules = route_map(_for_routes_of(source, reading.policy, str(name)), name)
    if not reading.is_on(*path) or source not in at(reading.config, *path, "list"):
        message = f"VRF {into} does not import the routes of {source}, which `reaches` needs."
        yield reading.outage("no-leak", into, message, (*path, "state"), (*path, "list", source))
    elif lost := _first_lost(rules, ips):
        message = f"the route map {name} may keep {Prefix(lost, 32)} out of VRF {into}."
        paths = (("router", "policy", kind, str(name)) for kind in ("route-map", "prefix-list"))
        yield reading.outage("no-leak", into, message, (*path, "route-map"), *paths)


@lru_cache(maxsize=64)
def _first_lost(rules: Filter, ips: tuple[int, ...]) -> int:
    """Most tenants import the same servers."""
    return next((ip for ip in ips if not rules.must_permit(Prefix(ip, 32))), 0)


def _for_routes_of(vrf: str, policy: Tree, name: str) -> Tree:
    """The policy with each `source-vrf` of one route map decided."""
    if name not in at(policy, "route-map"):
        return policy
    rules = {
        number: merged(rule, {"match": {"source-vrf": None}})
        for number, rule in at(policy, "route-map", name, "rule").items()
        if at(rule, "match").get("source-vrf", vrf) == vrf
    }
    return policy | {"route-map": {name: {"rule": rules}}}


def _host_route(reading: FinalConfig, host: HostRoute) -> Iterator[Outage]:
    prefix = str(Prefix(host.ip, 32))
    route = ("vrf", host.vrf, "router", "static", prefix, "via")
    announced = (*instance(host.vrf), *IPV4, "redistribute", "static")
    rules = reading.filter(route_map, reading.value(*announced, "route-map"))
    if list(at(reading.config, *route)) != [f"vlan{host.vlan}"]:
        message = f"the route to {prefix} in VRF {host.vrf} is not through vlan{host.vlan} alone."
        yield reading.outage("no-leak", prefix, message, route)
    elif not (reading.is_on(*announced) and rules.must_permit(Prefix(host.ip, 32))):
        message = f"VRF {host.vrf} does not announce {prefix}, which `reaches` needs."
        yield reading.outage("no-leak", host.vrf, message, announced)


def _relayed(reading: FinalConfig) -> Iterator[Outage]:
    path = ("service", "dhcp-relay", VrfName.HOSTS, "downstream-interface")
    if not reading.plan.tenants or "dhcp" in reading.plan.site.managed_elsewhere:
        return
    for address in reading.plan.addresses_of[reading.switch.name]:
        port, subnet = address.interface, address.subnet
        if subnet.kind is SubnetKind.TENANT_MANAGEMENT and port not in at(reading.config, *path):
            message = f"no DHCP is relayed from {port}, so its node gets no address when it boots."
            yield reading.outage("no-dhcp-relay", port, message, (*path, port))
