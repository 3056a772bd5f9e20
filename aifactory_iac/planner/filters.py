"""The access lists that hold tenants apart against root on a node.

A VRF keeps tenants' routes apart. These close what it leaves open: forged sources, the switch's
own addresses, the way back through the customer's router, and the leaks to shared servers.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from aifactory_iac.common.addresses import Prefix, merge_prefixes, without_prefixes
from aifactory_iac.plan import (
    Address,
    AddressKind,
    Attachment,
    Network,
    Purpose,
    Router,
    Subnet,
    SubnetKind,
    Tenant,
    Today,
    VrfName,
)
from aifactory_iac.plan.filters import Filter, Rule
from aifactory_iac.site.compute import arm_interface

CONTROL_PLANE = "access-from-tenants"
"""Lists apply in the order of their names, and this one must come before those for logins."""

_SSH, _DNS, _TFTP, _NTP, _BGP, _BFD, _VXLAN = 22, 53, 69, 123, 179, 3784, 4789
_DHCP, _HTTP = (67, 68), (80, 8080)
_TFTP_TRANSFERS = range(32768, 61000)
_NOBODY, _BROADCAST = Prefix(0, 32), Prefix(0xFFFFFFFF, 32)
_NOT_UNICAST = Prefix.parse("224.0.0.0/3")
_DENY = Rule("deny")
_OF_OPERATORS_NODES = (SubnetKind.NODES, SubnetKind.NODE_HOSTS, SubnetKind.EXTRA_VLAN)


class _Reached(NamedTuple):
    """The shared servers that a tenant has on one network."""

    servers: list[Prefix]
    admins: list[Prefix]


def tenant_ranges(
    pool: Prefix, operators: Iterable[Prefix], tenants: Sequence[Prefix]
) -> list[Prefix]:
    """Prefixes that hold all that is the tenants' in a pool, and nothing of the operator's.

    They are as wide as can be, so that the operator's ports do not change when a tenant comes.
    """
    taken = merge_prefixes(prefix for prefix in operators if pool.overlaps(prefix))
    middle = pool.part(1, 4), pool.part(2, 4)
    usual = [part for part in middle if not any(map(part.overlaps, taken))]
    strays = [own for own in tenants if not any(part.holds(own.first) for part in usual)]
    free = without_prefixes([pool], taken) if strays else []
    return merge_prefixes([*usual, *(part for part in free if any(map(part.overlaps, strays)))])


class Filters:
    def __init__(
        self,
        tenants: Sequence[Tenant],
        today: Today,
        pools: Mapping[Network, Prefix],
        site_prefixes: Sequence[Prefix],
        operators: Sequence[Prefix],
        bmc_clients: Sequence[Prefix],
    ) -> None:
        """`operators` are the prefixes that are not for tenants, also those of later growth."""
        self._tenant = {tenant.vrf.name: tenant for tenant in tenants}
        self._pools, self._site_prefixes = pools, site_prefixes
        self._admins = {device.name for device in today.devices if device.admin}
        self._links: dict[str, list[Address]] = defaultdict(list)
        self._controllers: dict[tuple[str, str], Address] = {}
        rented = {node.name for tenant in tenants for node in tenant.nodes}
        admins, guarded = [], []
        for address in today.addresses:
            if address.kind is AddressKind.LINK:
                self._links[address.device].append(address)
                if address.subnet.kind is SubnetKind.TENANT_MANAGEMENT:
                    guarded.append(address.subnet.prefix)
            elif address.device in self._admins:
                admins.append(address)
            elif address.device in rented and address.subnet.vrf == VrfName.OOB:
                self._controllers[address.device, address.interface] = address
        self._admin_hosts = _hosts(a for a in admins if a.subnet.vrf == VrfName.HOSTS)
        self._bmc_clients = [
            _around([address.ip for address in admins if address.subnet.vrf == VrfName.OOB]),
            *filter(pools[Network.OOB].overlaps, bmc_clients),
        ]
        self._guarded = tenant_ranges(pools[Network.OOB], operators, guarded)
        self._ranges = {
            network: tenant_ranges(pools[network], operators, [t.blocks[network] for t in tenants])
            for network in tenants[0].blocks
        }
        # Tenants that name the same groups reach the same servers.
        shared = {tenant.reaches: tenant.shared for tenant in tenants}
        self._reached = {
            (groups, network): self._reached_on(network, addresses)
            for groups, addresses in shared.items()
            for network in self._ranges
        }
        self._shared: dict[str, list[Address]] = defaultdict(list)
        for address in sorted({a for own in shared.values() for a in own if a.subnet.vlan}):
            self._shared[address.device].append(address)
        self._ports: dict[str, list[tuple[str, Attachment]]] = defaultdict(list)
        for own in today.attachments:
            if own.links[0].purpose is not Purpose.UPLINK:
                for switch, port in dict(reversed(own.ends())).items():
                    self._ports[switch].append((port, own))

    def of(self, switch: str, network: Network, router: Router) -> tuple[Filter, ...]:
        if not router.vrfs:
            return ()
        links = self._links[switch]
        vlans: dict[int, list[Subnet]] = defaultdict(list)
        for address in links:
            if address.subnet.kind is SubnetKind.TENANT_NODES:
                vlans[address.subnet.vlan].append(address.subnet)
        filters = (
            self._control_plane(network, router, links),
            Filter(f"{CONTROL_PLANE}-v6", (_tunnel_to(None),), (), family="ipv6"),
            *self._routed_ports(router, links),
            *self._bmc_ports(switch),
            *self._tenants_bonds(switch, vlans),
            *self._ways_in(router, links),
            *self._from_shared_servers(vlans),
            *self._operators_ports(switch, network, router),
            *self._to_operators_nodes(network, links),
        )
        return tuple(filters)

    def _reached_on(self, network: Network, shared: Sequence[Address]) -> _Reached:
        own = [address for address in shared if address.subnet.network is network]
        servers = _hosts(address for address in own if address.device not in self._admins)
        return _Reached(servers, _hosts(a for a in own if a.device in self._admins))

    def _ranges_on(self, network: Network) -> list[Prefix]:
        """A rail in the VRF GPU has no route to any of them."""
        if network is Network.OOB:
            return self._guarded
        in_band = (prefix for own in self._ranges.values() for prefix in own)
        return [] if network is Network.EAST_WEST else list(in_band)

    def _control_plane(self, network: Network, router: Router, links: Sequence[Address]) -> Filter:
        """Linux ends a tunnel on any of its addresses, and takes the VNI on trust."""
        rules: list[Rule] = []
        for peer in (p for own in router.tenants for p in own.peers if p.address):
            ends = Prefix(peer.address, 32), Prefix(peer.address ^ 1, 32)
            rules += (
                Rule("permit", *ends, "tcp", (_BGP,)),
                Rule("permit", *ends, "tcp", (_BGP,), is_answer=True),
                Rule("permit", *ends, "udp", (_BFD,)),
            )
        rules += _tunnel_to(router)._replace(action="permit"), _tunnel_to(None)
        # The DHCP relay of an OOB leaf has addresses in its ranges.
        rules += _both_ways(self._ranges_on(network) if network is not Network.OOB else ())
        rails = (a.subnet for a in links if a.subnet.kind is SubnetKind.RAIL)
        gateways = merge_prefixes(rail.prefix for rail in rails if rail.vrf in self._tenant)
        rules += (Rule("deny", None, prefix) for prefix in gateways)
        return Filter(CONTROL_PLANE, tuple(rules), ())

    def _routed_ports(self, router: Router, links: Sequence[Address]) -> Iterator[Filter]:
        """Each has a list of its own, which stays when its node goes to another tenant."""
        tunnel_end = Rule("deny", None, Prefix(router.loopback, 32))
        rail_pool = self._pools.get(Network.EAST_WEST)
        for link in links:
            port, ip, subnet = link.interface, link.ip, link.subnet
            if subnet.kind is SubnetKind.RAIL and subnet.vrf in self._tenant:
                own = Rule("permit", Prefix(ip ^ 1, 32), rail_pool)
                yield Filter(f"rail-{port}", (tunnel_end, own, _DENY), (port,))
            elif subnet.kind is SubnetKind.TENANT_MANAGEMENT:
                yield Filter(f"guard-{port}", tuple(self._to_admins(Prefix(ip + 1, 32))), (port,))

    def _to_admins(self, node: Prefix) -> Iterator[Rule]:
        # Only as a broadcast, so that the relay names the port and the node cannot name another.
        yield from (Rule("permit", own, _BROADCAST, "udp", _DHCP[:1]) for own in (_NOBODY, node))
        for admins in self._admin_hosts:
            yield Rule("permit", node, admins, "tcp", (_SSH,), is_answer=True)
            yield Rule("permit", node, admins, "tcp", _HTTP)
            yield Rule("permit", node, admins, "udp", (_TFTP, _NTP, _TFTP_TRANSFERS))
        yield _DENY

    def _bmc_ports(self, switch: str) -> Iterator[Filter]:
        """Root on a node can often take over its BMC or DPU, which share a VLAN with others."""
        ports = []
        for port, own in self._ports[switch]:
            node, bmc = own.links[0].a_device, own.links[0].a_port
            ends = (self._controllers.get((node, name)) for name in (bmc, arm_interface(bmc)))
            if sources := _hosts(filter(None, ends)):
                ports.append(port)
                yield Filter(f"bmc-{port}", tuple(self._from_bmc(sources)), (port,))
        if ports:
            yield Filter("bmcs-v6", (_DENY,), tuple(ports), family="ipv6")

    def _from_bmc(self, sources: Sequence[Prefix]) -> Iterator[Rule]:
        """What is outside OOB is behind the admin servers, which filter it."""
        yield Rule("permit", None, _BROADCAST, "udp", _DHCP[:1])
        yield Rule("deny", None, None, "udp", _DHCP[1:])
        yield from (Rule("permit", own, far) for own in sources for far in self._bmc_clients)
        yield from (Rule("deny", None, own) for own in (self._pools[Network.OOB], _NOT_UNICAST))
        yield from (Rule("permit", own) for own in sources)
        yield _DENY

    def _tenants_bonds(self, switch: str, vlans: Mapping[int, list[Subnet]]) -> Iterator[Filter]:
        alike: dict[tuple[int, ...], list[str]] = defaultdict(list)
        for port, bond in self._ports[switch]:
            if bond.untagged.vrf in self._tenant:
                alike[tuple(s.vlan for s in (bond.untagged, *bond.tagged))].append(port)
        # Tags under the first may hide a packet from a bond's list, but not from the gateway's.
        list_of = {vlan: ids for ids in sorted(alike) for vlan in ids}
        for ids, ports in alike.items():
            gateways = (f"vlan{vlan}" for vlan in ids if list_of[vlan] == ids)
            subnets = sorted(subnet for vlan in ids for subnet in vlans[vlan])
            tenant = self._tenant[subnets[0].vrf]
            name = "-".join(map(str, (f"tenant{tenant.id}", *ids)))
            yield Filter(name, tuple(self._from_nodes(tenant, subnets)), (*ports, *gateways))
        if every := tuple(port for ports in alike.values() for port in ports):
            yield Filter("tenants-v6", (_DENY,), every, family="ipv6")

    def _from_nodes(self, tenant: Tenant, subnets: Sequence[Subnet]) -> Iterator[Rule]:
        yield Rule("deny", None, None, "udp", _DHCP)
        for subnet in subnets:
            own, shared = subnet.prefix, self._reached[tenant.reaches, subnet.network]
            yield Rule("permit", own, tenant.blocks[subnet.network])
            for servers in shared.servers:
                yield Rule("permit", own, servers)
            for admins in shared.admins:
                yield Rule("permit", own, admins, "udp", (_DNS, _NTP))
                yield Rule("permit", own, admins, "tcp", (_DNS,))
        # The default route would take these to the customer's router, which may send them back.
        yield from (Rule("deny", None, prefix) for prefix in self._site_prefixes)
        yield from (Rule("permit", s.prefix) for s in subnets if s.network is Network.NORTH_SOUTH)
        yield _DENY

    def _ways_in(self, router: Router, links: Sequence[Address]) -> Iterator[Filter]:
        """Nothing that has left the site comes back in."""
        outward: dict[str, list[Address]] = defaultdict(list)
        for address in links:
            if address.subnet.kind in (SubnetKind.UPLINK, SubnetKind.FIREWALLS):
                outward[address.subnet.vrf].append(address)
        for own in (own for own in router.tenants if own.announced):
            near = merge_prefixes(address.subnet.prefix for address in outward[own.vrf])
            rules = (
                *(Rule("permit", prefix, own.announced) for prefix in near),
                *(Rule("deny", prefix) for prefix in self._site_prefixes),
                Rule("permit", None, own.announced),
                _DENY,
            )
            ports = [peer.port for peer in own.peers] or [a.interface for a in outward[own.vrf]]
            yield Filter(f"tenant{self._tenant[own.vrf].id}-outside", rules, tuple(ports))

    def _from_shared_servers(self, vlans: Mapping[int, list[Subnet]]) -> Iterator[Filter]:
        """The servers' VRF has routes to the nodes of every tenant that reaches any of them."""
        for vlan, (subnet, *_) in vlans.items():
            tenant = self._tenant[subnet.vrf]
            servers, admins = self._reached[tenant.reaches, subnet.network]
            if servers or admins:
                sources = tenant.blocks[subnet.network], *servers, *admins
                rules = (
                    *(Rule("permit", source) for source in sources),
                    *(Rule("deny", prefix) for prefix in self._site_prefixes),
                )
                name = f"tenant{tenant.id}-shared-{vlan}"
                yield Filter(name, rules, (f"vlan{vlan}",), "outbound")

    def _operators_ports(self, switch: str, network: Network, router: Router) -> Iterator[Filter]:
        """These refuse only what concerns tenants, and leave the rest to the site's own lists."""
        rules = (_tunnel_to(router), *_both_ways(self._ranges_on(network)))
        rails = (a for a in self._links[switch] if a.subnet.kind is SubnetKind.RAIL)
        ports = [a.interface for a in rails if a.subnet.vrf == VrfName.GPU and not a.subnet.vlan]
        for port, own in self._ports[switch]:
            subnets = own.untagged, *own.tagged
            if own.untagged.vrf in self._tenant or own.untagged.vrf == VrfName.OOB:
                continue
            answers = tuple(
                Rule("permit", Prefix(address.ip, 32), prefix)
                for address in self._shared.get(own.links[0].a_device, ())
                if address.subnet in subnets
                for prefix in self._ranges[address.subnet.network]
            )
            if answers:
                yield Filter(f"shared-{port}", (*answers, *rules), (port,))
            else:
                ports.append(port)
        if ports:
            yield Filter("operator", rules, (*ports, *_operators_vlans(self._links[switch])))

    def _to_operators_nodes(self, network: Network, links: Sequence[Address]) -> Iterator[Filter]:
        """No list can stop a node's ARP for another's address, but this drops what that draws."""
        if (vlans := _operators_vlans(links)) and (ranges := self._ranges_on(network)):
            yield Filter("to-operator", tuple(_both_ways(ranges)), vlans, "outbound")


def _operators_vlans(links: Sequence[Address]) -> tuple[str, ...]:
    """The gateways of the operator's nodes."""
    return tuple(dict.fromkeys(a.interface for a in links if a.subnet.kind in _OF_OPERATORS_NODES))


def _tunnel_to(router: Router | None) -> Rule:
    return Rule("deny", None, router and Prefix(router.loopback, 32), "udp", (_VXLAN,))


def _both_ways(prefixes: Iterable[Prefix]) -> Iterator[Rule]:
    for prefix in prefixes:
        yield from (Rule("deny", prefix), Rule("deny", None, prefix))


def _around(ips: Sequence[int]) -> Prefix:
    """One prefix, since an OOB leaf has little room for rules."""
    return Prefix.around(min(ips), 32 - (min(ips) ^ max(ips)).bit_length())


def _hosts(addresses: Iterable[Address]) -> list[Prefix]:
    return merge_prefixes(Prefix(address.ip, 32) for address in addresses)
