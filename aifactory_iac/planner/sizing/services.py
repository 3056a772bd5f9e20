"""Where nodes, support servers, storage and uplinks plug into a fabric of switch pairs.

What has a fixed count goes on the first pair. What grows with the GPUs comes as a share for each
pair of nodes. The shares sit on those pairs in a small site, and on border pairs in a large one,
or when a pair cannot take its part. Each compute group has pairs of its own, unless it is small
enough to lodge on the first.
"""

from collections.abc import Iterable, Iterator, Sequence
from math import ceil

from aifactory_iac.plan import Network, Purpose
from aifactory_iac.planner.due import ALWAYS, Due
from aifactory_iac.planner.servers import Servers
from aifactory_iac.planner.shape import (
    Bank,
    DoesNotFitError,
    NodeBank,
    Pair,
    ServicePorts,
    ceil_div,
)
from aifactory_iac.planner.sizing.border import border_pairs, free_cages
from aifactory_iac.planner.sizing.lodging import with_lodgers
from aifactory_iac.site import ComputeGroup
from aifactory_iac.site.server_fabrics import ServerFabric
from aifactory_iac.site.server_groups import ServerGroup
from aifactory_iac.site.spec import SiteSpec

UPLINKS_PER_EDGE_PAIR = 64
"""Counted on one switch of each pair."""

_OOB_PORTS = 16
_CONSOLIDATED_OOB_PORTS = 8


def place_services(spec: SiteSpec, design: ServerFabric, servers: Servers) -> ServicePorts:
    placer = _Placer(spec, design, servers)
    return placer.consolidated() or placer.dedicated()


def pair_links(spec: SiteSpec, design: ServerFabric, nodes: int, *, consolidated: bool) -> int:
    """Between the two switches of a lone pair: enough for all that the nodes can send across.

    `nodes` are those of the first group.
    """
    sizes = {compute.number: compute.design_slots for compute in spec.groups} | {0: nodes}
    gbps = sum(count * design.nodes[number].gbps // 2 for number, count in sizes.items())
    links = min(2 * ceil_div(gbps, 2 * design.gbps), design.uplinks)
    if consolidated and (rails := spec.first.server.east_west):
        return max(links, ceil_div(nodes * ceil_div(rails.count, 2) * rails.gbps, design.gbps))
    return links


def count_edges(spec: SiteSpec, services: ServicePorts) -> int:
    uplink = spec.site.uplink
    if uplink.peers or uplink.routing == "static":
        return uplink.peer_count
    links = max(bank.members[-1] for bank in services.banks(Purpose.UPLINK)) + 1
    return 2 * ceil_div(links, UPLINKS_PER_EDGE_PAIR)


class _Placer:
    def __init__(self, spec: SiteSpec, design: ServerFabric, servers: Servers) -> None:
        self._spec, self._design, self._servers = spec, design, servers
        self._cages = design.switch.cages[0]
        self._is_north_south = design.network is Network.NORTH_SOUTH
        self._uplink = spec.site.uplink
        self._fixed_links = self._uplink.fixed_links or 0
        self._growing = next((group for group in design.groups if group.count is None), None)

    def consolidated(self) -> ServicePorts | None:
        spec, design, first = self._spec, self._design, self._spec.first
        east_west, adapters, layout = (
            first.architecture.east_west,
            first.server.east_west,
            spec.site.layout,
        )
        if (
            not (first.planes and east_west and adapters and self._is_north_south)
            or layout == "dedicated"
        ):
            return None
        nodes = first.design_slots
        usual = east_west.consolidated_up_to_units * first.architecture.nodes_per_unit
        by_default = east_west.consolidated_by_default and first.planes == 1 and nodes <= usual
        if layout == "auto" and (spec.built.rails_of_first_leaf[0] or not by_default):
            return None
        # Keep ports for the largest usual size if there are enough, so that growth moves no cable.
        for room in (max(nodes, usual), nodes):
            if room > design.nodes[0].nodes_per_pair:
                continue
            links = pair_links(spec, design, room, consolidated=True)
            fabric, oob = Bank(Purpose.FABRIC, design.gbps, links), _CONSOLIDATED_OOB_PORTS
            rails = Bank(Purpose.RAIL, adapters.gbps, room * ceil_div(adapters.count, 2))
            pairs, _ = self._own_pairs(room)
            services = (*pairs[0].services, *self._storage(self._servers.left))
            pairs[0] = pairs[0]._replace(rails=(rails,), services=services)
            whole = self._with_lodgers(fabric, pairs, oob)
            if len(whole) == 1 and self._takes(fabric, whole[0], oob):
                return ServicePorts(design, fabric, whole, (), oob, room)
        if layout == "auto":
            return None
        nodes = sum(compute.design_slots for compute in spec.groups)
        cause = f"one switch pair lacks the ports for {nodes} nodes and a non-blocking east-west"
        raise DoesNotFitError(cause, "Remove this line to get dedicated switches.", ("layout",))

    def dedicated(self) -> ServicePorts:
        spec, design = self._spec, self._design
        oob = _OOB_PORTS if self._is_north_south else 0
        fabric = Bank(Purpose.FABRIC, design.gbps, design.uplinks)
        pairs, shares = self._own_pairs(design.nodes[0].nodes_per_pair)
        # Judged with each pair full, so that growth never takes border leaves away again.
        is_small = all(map(_is_small, spec.in_service))
        if is_small and (whole := self._with_left_storage(fabric, pairs, oob)):
            return ServicePorts(design, fabric, self._with_lodgers(fabric, whole, oob), (), oob)
        shares += self._storage(self._servers.left)
        border = border_pairs(self._cages, self._uplink, fabric, shares)
        bare = [pair._replace(services=()) for pair in pairs]
        return ServicePorts(design, fabric, self._with_lodgers(fabric, bare, oob), border, oob)

    def _own_pairs(self, first_room: int) -> tuple[list[Pair], list[Bank]]:
        """Those of each pod, with the ports that they keep for services; and these as they are."""
        pairs: list[Pair] = []
        shares, uplinks = list(self._fixed()), 0
        for pod in self._spec.pods.values():
            compute = pod.compute
            if compute.is_retired:
                kept = self._spec.built.leaves[self._design.network, pod.number] // 2
                pairs += [Pair(pod.number, ALWAYS)] * max(kept, pod.number == 1)
            room = (
                self._design.nodes[compute.number].nodes_per_pair if compute.number else first_room
            )
            for start in pod.slots[::room]:
                slots = range(start, min(start + room, pod.slots.stop))
                share, due = (
                    self._share(compute, slots, uplinks),
                    Due(compute.unit_start(start), compute),
                )
                uplinks += sum(bank.ports for bank in share if bank.purpose is Purpose.UPLINK)
                nodes = self._node_banks(compute, slots, room)
                pairs.append(Pair(pod.number, due, nodes, self._kept_for(compute, room, share)))
                shares += share
        pairs[0] = pairs[0]._replace(services=(*pairs[0].services, *self._fixed()))
        return pairs, shares

    def _with_lodgers(self, fabric: Bank, pairs: Sequence[Pair], oob: int) -> tuple[Pair, ...]:
        return with_lodgers(
            self._spec, self._design, pairs, lambda pair: self._takes(fabric, pair, oob)
        )

    def _with_left_storage(self, fabric: Bank, pairs: Sequence[Pair], oob: int) -> tuple[Pair, ...]:
        """With the storage of retired groups where there is room. Nothing, if any lacks room."""
        left, filled = self._servers.left, []
        for place, pair in enumerate(pairs):
            counts = range(len(left), -1, -1)
            trials = (
                pair._replace(services=(*pair.services, *self._storage(left[:n]))) for n in counts
            )
            for count, trial in zip(counts, trials, strict=True):
                if self._takes(fabric, trial, oob * (not place)):
                    filled.append(trial)
                    left = left[count:]
                    break
        return tuple(filled) if len(filled) == len(pairs) and not self._storage(left) else ()

    def _storage(self, servers: Sequence[int]) -> list[Bank]:
        return [_group_bank(self._growing, servers)] if self._growing and servers else []

    def _node_banks(self, compute: ComputeGroup, slots: range, room: int) -> tuple[NodeBank, ...]:
        return tuple(
            NodeBank(compute, network, slots, Bank(Purpose.SERVER, own.gbps, room * own.ports // 2))
            for network, own in self._design.nodes[compute.number].adapters.items()
        )

    def _fixed(self) -> Iterator[Bank]:
        if self._is_north_south and (ports := self._fixed_links // 2):
            yield Bank(Purpose.UPLINK, self._uplink.gbps, ports, range(ports))
        for group in self._design.groups:
            if group.count:
                yield _group_bank(group, range(group.count))

    def _share(self, compute: ComputeGroup, slots: range, uplinks: int = 0) -> list[Bank]:
        """The uplinks and storage that come with one pair's nodes. Others have `uplinks` links."""
        due, banks = Due(compute.unit_start(slots.start), compute), []
        if self._is_north_south and not self._fixed_links:
            links = self._uplinks_for(compute, len(slots))
            members = range(uplinks, uplinks + links)
            banks.append(Bank(Purpose.UPLINK, self._uplink.gbps, links, members, None, due))
        if self._growing:
            first, last = (self._servers.count(compute, n) for n in (slots.start, slots.stop))
            bank = _group_bank(self._growing, self._servers.shares[compute.number][first:last], due)
            banks.append(bank._replace(ports=(last - first) * self._growing.ports // 2))
        return banks

    def _uplinks_for(self, compute: ComputeGroup, nodes: int) -> int:
        """On each switch of a pair, as many to one peer as to another."""
        gbps = nodes * compute.shares * self._spec.bandwidth_for(compute).uplink_gbps_per_gpu
        peers = self._uplink.peer_count
        return peers * ceil(gbps / (2 * peers * self._uplink.gbps))

    def _kept_for(
        self, compute: ComputeGroup, nodes: int, share: Iterable[Bank]
    ) -> tuple[Bank, ...]:
        """A share with the ports that it will have at `nodes` nodes."""
        full = self._share(compute, range(nodes))
        return tuple(
            bank._replace(ports=whole.ports) for bank, whole in zip(share, full, strict=True)
        )

    def _fits(self, fabric: Bank, banks: Iterable[Bank], oob_ports: int) -> bool:
        cages = sum(self._cages.needed(bank.ports, bank.gbps) for bank in banks)
        if oob_ports:
            cages += self._cages.needed(oob_ports, self._spec.design.oob.gbps)
        return cages <= free_cages(self._cages, fabric)

    def _takes(self, fabric: Bank, pair: Pair, oob_ports: int) -> bool:
        """A storage fabric is never oversubscribed toward the storage."""
        gbps = sum(bank.ports * bank.gbps for bank in pair.services)
        carries = self._is_north_south or gbps <= fabric.ports * fabric.gbps
        return carries and self._fits(fabric, pair.banks, oob_ports)


def _is_small(compute: ComputeGroup) -> bool:
    """An architecture's own mark is about its own switches, which a later group is not on."""
    architecture = compute.architecture
    most = (
        architecture.published_units if compute.number else architecture.units_without_border_leaves
    )
    return compute.design_units <= most


def _group_bank(group: ServerGroup, servers: Sequence[int], due: Due = ALWAYS) -> Bank:
    members = [group.first + index for index in servers]
    return Bank(Purpose.SERVER, group.gbps, len(members) * group.ports // 2, members, group, due)
