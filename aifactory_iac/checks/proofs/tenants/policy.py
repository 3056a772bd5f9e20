"""What the site file lets a tenant reach. It is the mark that the configs are held to."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from aifactory_iac.checks.proofs.tenants.matrix import (
    MANAGEMENT,
    OUTSIDE,
    Party,
    PartyKind,
    party_of,
)
from aifactory_iac.checks.proofs.tenants.packets import (
    EVERYTHING,
    FRAMES,
    ICMP,
    IPV4,
    LINK_LOCAL,
    TCP,
    TCP_ANSWERS,
    UDP,
    Packets,
    Ranges,
    inside,
    less,
    on_ports,
    service,
    union,
    without,
)
from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Network, Plan, SubnetKind, VrfName

_SERVED_IN = (VrfName.INBAND, VrfName.STORAGE, VrfName.HOSTS)
_ANSWERS = union((service(ICMP), service(TCP_ANSWERS)))
_DNS_AND_NTP = union((on_ports(TCP, 53), on_ports(UDP, 53, 123), _ANSWERS))
# DHCP, TFTP and its transfers, and the installer's files.
_INSTALL = union((on_ports(UDP, 67, 69), service(UDP, (1 << 15, 1 << 16)), on_ports(TCP, 80, 8080)))
# Whoever can send this to a switch can name any tenant's VNI.
_VXLAN = Packets(IPV4, union((IPV4, LINK_LOCAL)), on_ports(UDP, 4789))


class Policy:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._reaches = {own.name: set(own.reaches) for own in plan.site.tenants}
        servers = dict.fromkeys(party_of(device) for device in plan.devices if device.number)
        self._servers = sorted(servers)

    def allowed(self, source: Party, target: Party, network: str) -> list[Packets]:
        if source == target:
            return [EVERYTHING]
        if not (source.is_tenant or target.is_tenant):
            return _without_tenants(source, target, network)
        tenant, other = (source, target) if source.is_tenant else (target, source)
        if other not in self.needed(tenant, network):
            return []
        if target.is_tenant:
            # Its routers have addresses in its block.
            own = self._addresses_of(target)
            return [Packets(union((self.elsewhere, own)) if source == OUTSIDE else IPV4, IPV4)]
        packets = Packets(self._addresses_of(source), self.answering(target))
        if target.kind is not PartyKind.ADMIN:
            return [packets]
        is_oob = network == Network.OOB
        return [packets._replace(services=union((_DNS_AND_NTP, _INSTALL * is_oob)))]

    def answering(self, party: Party) -> Ranges:
        """The addresses at which tenants may reach the outside, or a group of servers."""
        return self.elsewhere if party == OUTSIDE else self._addresses_of(party)

    @cached_property
    def elsewhere(self) -> Ranges:
        plan = self._plan
        own = (
            *(use.prefix for use in plan.pools),
            *(vlan.subnet for vlan in plan.site.vlans.extra),
        )
        return union((without(IPV4, inside(*own)), inside(*plan.reserved)))

    def _addresses_of(self, party: Party) -> Ranges:
        return self._addresses.get(party, ())

    @cached_property
    def _addresses(self) -> dict[Party, Ranges]:
        """A tenant that sends from any other poses as someone else."""
        plan, found = self._plan, defaultdict[Party, list[Prefix]](list)
        for tenant in plan.tenants:
            found[Party(PartyKind.TENANT, tenant.name)] += tenant.blocks.values()
        for device in (device for device in plan.devices if device.tenant or device.number):
            found[party_of(device)] += (
                Prefix(a.ip, 32)
                for a in plan.addresses_of[device.name]
                if a.subnet.vrf in _SERVED_IN and a.subnet.kind is not SubnetKind.EXTRA_VLAN
            )
        return {party: inside(*prefixes) for party, prefixes in found.items()}

    def needed(self, tenant: Party, network: str) -> Iterator[Party]:
        """Those whom it must reach on a network, if they are on it."""
        if network == Network.OOB:
            yield from (party for party in self._servers if party.kind is PartyKind.ADMIN)
            return
        yield tenant
        if network == Network.NORTH_SOUTH:
            yield OUTSIDE
        groups = self._reaches.get(tenant.name, ())
        for party in self._servers:
            is_mount = network != Network.NORTH_SOUTH and party not in self._storage
            if party.name in groups and not is_mount:
                yield party

    def taken_by_server(self, own: Ranges) -> Packets:
        """Its own addresses, and all that a route sends it to pass on."""
        return Packets(IPV4, union((own, self._beyond_servers)))

    @cached_property
    def _storage(self) -> set[Party]:
        return {party_of(device) for device in self._plan.devices if device.role is Role.STORAGE}

    @cached_property
    def _beyond_servers(self) -> Ranges:
        plan = self._plan
        servers = (device.name for device in plan.devices if device.number)
        subnets = inside(*{a.subnet.prefix for name in servers for a in plan.addresses_of[name]})
        return (*without(IPV4, subnets), *FRAMES)


def _without_tenants(source: Party, target: Party, network: str) -> list[Packets]:
    """What the operator's own do with each other is their business, unless it touches tenants."""
    if target == MANAGEMENT:
        is_trusted = source.kind in (PartyKind.ADMIN, PartyKind.SERVERS)
        return [EVERYTHING] if is_trusted else less([EVERYTHING], [_VXLAN])
    # A tenant's VRF has routes both to the outside and to storage.
    return [] if source == OUTSIDE and network == Network.STORAGE else [EVERYTHING]
