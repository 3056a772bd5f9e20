"""Where support servers, storage and uplinks plug into a fabric of switch pairs.

What has a fixed count goes on the first pair. What grows with the GPUs comes as a share for each
compute pair. The shares sit on those pairs in a small site, and on border pairs in a large one,
or when the first pair cannot take the fixed part.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import ceil

from aifactory_iac.plan import Network, Purpose
from aifactory_iac.planner.shape import Bank, DoesNotFitError, ServicePorts, ceil_div
from aifactory_iac.site.server_fabrics import ServerFabric
from aifactory_iac.site.server_groups import ServerGroup
from aifactory_iac.site.spec import SiteSpec

UPLINKS_PER_EDGE_PAIR = 64
"""Counted on one switch of each pair."""

_FEWEST_STORAGE_SERVERS = 2
_OOB_PORTS = 16
_CONSOLIDATED_OOB_PORTS = 8


def place_services(spec: SiteSpec, design: ServerFabric, nodes: int) -> ServicePorts:
    placer = _Placer(spec, design)
    return placer.consolidated(nodes) or placer.dedicated(nodes)


def pair_links(spec: SiteSpec, design: ServerFabric, nodes: int, consolidated: bool) -> int:
    """Between the two switches of a lone pair: enough for all that the nodes can send across."""
    gbps = nodes * sum(adapter.ports // 2 * adapter.gbps for adapter in design.node_ports.values())
    links = min(2 * ceil_div(gbps, 2 * design.gbps), design.uplinks)
    if consolidated and (rails := spec.compute.server.east_west):
        return max(links, ceil_div(nodes * ceil_div(rails.count, 2) * rails.gbps, design.gbps))
    return links


def count_edges(spec: SiteSpec, services: ServicePorts) -> int:
    uplink = spec.site.uplink
    if uplink.peers or uplink.routing == "static":
        return uplink.peer_count
    links = max(bank.members.stop for bank in services.banks(Purpose.UPLINK))
    return 2 * ceil_div(links, UPLINKS_PER_EDGE_PAIR)


def count_servers(spec: SiteSpec, group: ServerGroup, nodes: int) -> int:
    """How many servers a group has beside `nodes` nodes."""
    if group.count:
        return group.count
    gbps = nodes * spec.compute.server.gpus * spec.bandwidth.storage_gbps_per_gpu
    return max(_FEWEST_STORAGE_SERVERS, ceil(gbps / (group.ports * group.gbps))) if nodes else 0


@dataclass(slots=True)
class _BorderPair:
    banks: list[Bank]
    free_cages: int
    free_gbps: int


class _Placer:
    def __init__(self, spec: SiteSpec, design: ServerFabric) -> None:
        self._spec, self._design, self._cages = spec, design, design.switch.cages[0]
        self._is_north_south = design.network is Network.NORTH_SOUTH
        self._uplink = uplink = spec.site.uplink
        self._fixed_links = uplink.fixed_links or 0
        shares_uplinks = self._is_north_south and not self._fixed_links
        self._full_share_of_uplinks = self._uplinks_for(design.nodes_per_pair) * shares_uplinks
        self._growing = [group for group in design.groups if group.count is None]

    def consolidated(self, nodes: int) -> ServicePorts | None:
        spec, design = self._spec, self._design
        east_west, adapters = spec.compute.architecture.east_west, spec.compute.server.east_west
        layout = spec.site.layout
        if not (east_west and adapters and self._is_north_south) or layout == "dedicated":
            return None
        usual = east_west.consolidated_up_to_units * spec.compute.architecture.nodes_per_unit
        by_default = (
            east_west.consolidated_by_default and spec.compute.planes == 1 and nodes <= usual
        )
        if layout == "auto" and (spec.built.has_east_west or not by_default):
            return None
        # Keep ports for the largest usual size if there are enough, so that growth moves no cable.
        for room in (max(nodes, usual), nodes):
            links = pair_links(spec, design, room, consolidated=True)
            fabric = Bank(Purpose.FABRIC, design.gbps, links)
            rails = Bank(Purpose.RAIL, adapters.gbps, room * ceil_div(adapters.count, 2))
            node_banks = (rails, *self._node_banks(room))
            banks = (*self._kept_for(room, self._share(range(nodes))), *self._fixed())
            oob = _CONSOLIDATED_OOB_PORTS
            if room <= design.nodes_per_pair and self._fits(fabric, [*node_banks, *banks], oob):
                return ServicePorts(design, True, False, room, fabric, node_banks, (banks,), oob)
        if layout == "auto":
            return None
        cause = f"one switch pair lacks the ports for {nodes} nodes and a non-blocking east-west"
        raise DoesNotFitError(cause, "Remove this line to get dedicated switches.", ("layout",))

    def dedicated(self, nodes: int) -> ServicePorts:
        architecture, design = self._spec.compute.architecture, self._design
        room, oob = design.nodes_per_pair, _OOB_PORTS if self._is_north_south else 0
        fabric = Bank(Purpose.FABRIC, design.gbps, design.uplinks)
        node_banks, fixed = self._node_banks(room), list(self._fixed())
        shares = [self._share(range(n, min(n + room, nodes))) for n in range(0, nodes, room)]
        small = architecture.north_south.border_leaves_past_units
        small = architecture.published_units if small is None else small
        # Judged with the first pair full, so that growth never takes border leaves away again.
        services = [*self._kept_for(room, shares[0]), *fixed]
        gbps = sum(bank.ports * bank.gbps for bank in services)
        on_border = (
            nodes > small * architecture.nodes_per_unit
            or not self._fits(fabric, [*node_banks, *services], oob)
            # A storage fabric is never oversubscribed toward the storage.
            or (not self._is_north_south and gbps > fabric.ports * fabric.gbps)
        )
        if on_border:
            pairs = self._packed(fabric, [*fixed, *(bank for share in shares for bank in share)])
        else:
            pairs = [self._kept_for(room, share) for share in shares]
            pairs[0] += fixed
        banks = tuple(map(tuple, pairs))
        return ServicePorts(design, False, on_border, room, fabric, node_banks, banks, oob)

    def _node_banks(self, nodes: int) -> tuple[Bank, ...]:
        adapters = self._design.node_ports.values()
        return tuple(Bank(Purpose.SERVER, a.gbps, nodes * a.ports // 2) for a in adapters)

    def _fixed(self) -> Iterator[Bank]:
        if self._is_north_south and (ports := self._fixed_links // 2):
            yield Bank(Purpose.UPLINK, self._uplink.gbps, ports, range(ports))
        for group in self._design.groups:
            if group.count:
                yield _group_bank(group, range(group.count))

    def _share(self, nodes: range) -> list[Bank]:
        """The uplinks and storage that come with one compute pair's nodes."""
        spec, start, stop = self._spec, nodes.start, nodes.stop
        due = spec.compute.unit_start(start)
        banks = []
        if full := self._full_share_of_uplinks:
            per_pair = self._design.nodes_per_pair
            first = start // per_pair * full
            links = full if len(nodes) == per_pair else self._uplinks_for(len(nodes))
            members = range(first, first + links)
            banks.append(Bank(Purpose.UPLINK, self._uplink.gbps, links, members, None, due))
        for group in self._growing:
            servers = (
                count_servers(spec, group, start),
                count_servers(spec, group, stop),
            )
            banks.append(_group_bank(group, range(*servers), due))
        return banks

    def _uplinks_for(self, nodes: int) -> int:
        """On each switch of a pair, as many to one peer as to another."""
        spec, peers = self._spec, self._uplink.peer_count
        gbps = nodes * spec.compute.server.gpus * spec.bandwidth.uplink_gbps_per_gpu
        return peers * ceil(gbps / (2 * peers * self._uplink.gbps))

    def _kept_for(self, nodes: int, share: Iterable[Bank]) -> list[Bank]:
        """A share with the ports that it will have at `nodes` nodes."""
        full = self._share(range(nodes))
        return [bank._replace(ports=whole.ports) for bank, whole in zip(share, full, strict=True)]

    def _free_cages(self, fabric: Bank) -> int:
        # An even number, so that the double splits below the fabric's cages start on odd ones.
        return self._cages.count - 2 * ceil_div(self._cages.needed(fabric.ports, fabric.gbps), 2)

    def _fits(self, fabric: Bank, banks: Iterable[Bank], oob_ports: int) -> bool:
        cages = sum(self._cages.needed(bank.ports, bank.gbps) for bank in banks)
        if oob_ports:
            cages += self._cages.needed(oob_ports, self._spec.compute.architecture.oob.gbps)
        return cages <= self._free_cages(fabric)

    def _packed(self, fabric: Bank, banks: list[Bank]) -> list[list[Bank]]:
        """Border pairs, each filled until its cages or its bandwidth to the spines run out.

        Servers and uplinks get pairs of their own: one switch could not hold the routes of both.
        """
        cages, uplink = self._cages, self._uplink
        pairs: list[list[Bank]] = []
        filling: dict[Purpose, _BorderPair] = {}
        for purpose, gbps, _, left, group, due in banks:
            each = group.ports // 2 if group else 1
            # Each peer is linked to each switch, and a firewall's bond cannot span two pairs.
            step = 1 if group else len(left) if uplink.routing == "static" else uplink.peer_count
            while left:
                if (pair := filling.get(purpose)) is None:
                    pair = _BorderPair([], self._free_cages(fabric), fabric.ports * fabric.gbps)
                    filling[purpose] = pair
                    pairs.append(pair.banks)
                members = min(cages.ports_in(pair.free_cages, gbps), pair.free_gbps // gbps) // each
                if members := members // step * step:
                    taken, left = left[:members], left[members:]
                    ports = len(taken) * each
                    pair.banks.append(Bank(purpose, gbps, ports, taken, group, due))
                    pair.free_cages -= cages.needed(ports, gbps)
                    pair.free_gbps -= ports * gbps
                elif not filling.pop(purpose).banks:
                    cause, remedy = "a border pair cannot take these links", "Use fewer or slower."
                    raise DoesNotFitError(cause, remedy, group.key if group else ("uplink",))
        return pairs


def _group_bank(group: ServerGroup, servers: range, due: int = 0) -> Bank:
    members = range(group.first + servers.start, group.first + servers.stop)
    return Bank(Purpose.SERVER, group.gbps, len(members) * group.ports // 2, members, group, due)
