"""What each switch routes for the tenants that are attached to it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from aifactory_iac.common.addresses import Prefix
from aifactory_iac.plan import Address, AddressKind, Network, Peer, SubnetKind, Tenant, Today
from aifactory_iac.plan.records import HostRoute, Leak, TenantRouting

_SMALLEST_SUBNET, _LINK = 30, 31

_Servers = dict[tuple[Network, str], tuple[int, ...]]
"""The addresses of shared servers, by their network and VRF."""


class TenantRoutes:
    def __init__(self, tenants: Sequence[Tenant], today: Today, rail_pool: Prefix | None) -> None:
        self.tenant = {tenant.vrf.name: tenant for tenant in tenants}
        self._rail_pool = rail_pool
        self.attached: dict[str, set[str]] = defaultdict(set)
        """By switch, the VRFs of the tenants that have a node or an uplink on it."""
        self.shared_hosts: dict[str, list[HostRoute]] = defaultdict(list)
        self._nodes: dict[tuple[str, str], list[Address]] = defaultdict(list)
        self._with_rails: set[tuple[str, str]] = set()
        self._with_firewalls: set[tuple[str, str]] = set()
        self._uplinks: dict[tuple[str, str], list[tuple[str, int]]] = defaultdict(list)
        shared = {tenant.reaches: tenant.shared for tenant in tenants}
        self._servers = {groups: _by_vrf(addresses) for groups, addresses in shared.items()}
        if tenants:
            self._index(today, {address for own in shared.values() for address in own})

    def _index(self, today: Today, shared: set[Address]) -> None:
        hosts: dict[str, list[Address]] = defaultdict(list)
        for address in sorted(shared):
            hosts[address.device].append(address)
        far_ends = {}
        for address in today.addresses:
            device, kind, subnet = address.device, address.kind, address.subnet
            if subnet.vrf not in self.tenant:
                continue
            if subnet.kind is SubnetKind.UPLINK:
                far_ends[device, address.interface] = address.ip
            elif kind is AddressKind.LINK:
                self.attached[device].add(subnet.vrf)
                if subnet.kind is SubnetKind.RAIL:
                    self._with_rails.add((device, subnet.vrf))
                elif subnet.kind is SubnetKind.FIREWALLS:
                    self._with_firewalls.add((device, subnet.vrf))
            elif kind is AddressKind.HOST and subnet.kind is SubnetKind.TENANT_NODES:
                hosts[device].append(address)
        for bond in today.attachments:
            own = hosts.get(bond.links[0].a_device, ())
            for address in (a for a in own if a.subnet in (bond.untagged, *bond.tagged)):
                for switch in dict(bond.ends()):
                    if address in shared:
                        self.shared_hosts[switch].append(_route_to(address))
                    else:
                        self._nodes[switch, address.subnet.vrf].append(address)
        for vrf, tenant in self.tenant.items():
            for cable in tenant.uplinks:
                self.attached[cable.a_device].add(vrf)
                far_end = far_ends.get((cable.b_device, tenant.uplink_interface(cable.b_port)), 0)
                self._uplinks[cable.a_device, vrf].append((cable.a_port, far_end))

    def on(
        self, switch: str, summaries: Mapping[str, tuple[Prefix, ...]], peers: Sequence[Peer]
    ) -> Iterator[TenantRouting]:
        """`peers` are the operator's sessions. A tenant's are like the one on the same link."""
        on_port = {peer.port: peer for peer in peers}
        tenants = (self.tenant[vrf] for vrf in self.attached.get(switch, ()))
        for tenant in sorted(tenants, key=lambda tenant: tenant.id):
            key = switch, (vrf := tenant.vrf.name)
            sessions = tuple(
                on_port[port]._replace(
                    port=tenant.uplink_interface(port), address=address, announced=()
                )
                for port, address in self._uplinks.get(key, ())
                if port in on_port
            )
            leaks = tuple(_leaks(self._servers[tenant.reaches], self._nodes.get(key, ())))
            own = [(block, _SMALLEST_SUBNET) for block in tenant.blocks.values()]
            if self._rail_pool and key in self._with_rails:
                own.append((self._rail_pool, _LINK))
            yield TenantRouting(
                vrf=vrf,
                summaries=summaries.get(vrf, ()),
                own=tuple(own) if leaks or key in self._uplinks else (),
                announced=tenant.blocks[Network.NORTH_SOUTH] if key in self._uplinks else None,
                peers=sessions,
                leaks=leaks,
            )

    def next_hop(self, switch: str, vrf: str) -> int:
        return self.tenant[vrf].firewall if (switch, vrf) in self._with_firewalls else 0


def _by_vrf(shared: Sequence[Address]) -> _Servers:
    places = dict.fromkeys((address.subnet.network, address.subnet.vrf) for address in shared)
    return {
        (network, vrf): tuple(sorted(a.ip for a in shared if a.subnet.vrf == vrf))
        for network, vrf in places
    }


def _leaks(servers: _Servers, nodes: Sequence[Address]) -> Iterator[Leak]:
    """A node meets a shared server with its address on that server's network."""
    for (network, vrf), ips in servers.items() if nodes else ():
        if own := sorted(_route_to(node) for node in nodes if node.subnet.network is network):
            yield Leak(vrf, ips, tuple(own))


def _route_to(host: Address) -> HostRoute:
    return HostRoute(host.ip, host.subnet.vrf, host.subnet.vlan)
