"""Where support servers, storage and uplinks plug into north-south.

What has a fixed count goes on the first pair. What grows with the GPUs comes as a share for each
compute pair. The shares sit on those pairs within the published sizes, and on border pairs past
them, or when the first pair cannot take the fixed part.
"""

from collections.abc import Iterable, Iterator
from math import ceil

from aifactory_iac.plan import Purpose
from aifactory_iac.planner.shape import Bank, DoesNotFitError, Services, ceil_div
from aifactory_iac.site import Blueprint, Group

UPLINKS_PER_EDGE_PAIR = 64
"""Counted on one switch of each pair."""

_FIREWALL_LINKS = 4
_FEWEST_STORAGE_SERVERS = 2
_OOB_PORTS = 16
_CONSOLIDATED_OOB_PORTS = 8


def place_services(blueprint: Blueprint, nodes: int) -> Services:
    if services := _consolidated(blueprint, nodes):
        return services
    architecture = blueprint.architecture
    design = architecture.north_south
    room = design.nodes_per_pair
    fabric = Bank(Purpose.FABRIC, design.gbps, design.uplinks)
    node_banks = (_node_bank(blueprint, room),)
    fixed = list(_fixed(blueprint))
    shares = [
        list(_share(blueprint, range(n, min(n + room, nodes)))) for n in range(0, nodes, room)
    ]
    first_pair = [fabric, *node_banks, *_kept_for(blueprint, room, shares[0]), *fixed]
    # Judged with the first pair full, so that growth never takes border leaves away again.
    on_border = nodes > architecture.published_units * architecture.nodes_per_unit or not _fits(
        blueprint, [*first_pair, _oob_bank(blueprint, _OOB_PORTS)]
    )
    if on_border:
        pairs = _packed(blueprint, fabric, [*fixed, *(bank for share in shares for bank in share)])
    else:
        pairs = [_kept_for(blueprint, room, share) for share in shares]
        pairs[0] += fixed
    banks = tuple(map(tuple, pairs))
    return Services(False, on_border, room, fabric, node_banks, banks, _OOB_PORTS)


def pair_links(blueprint: Blueprint, nodes: int, consolidated: bool) -> int:
    """Between the two switches of a lone pair: enough for all that the nodes can send across."""
    adapter, rails = blueprint.server.north_south, blueprint.server.east_west
    gbps = nodes * adapter.ports // 2 * adapter.gbps
    design = blueprint.architecture.north_south
    links = min(2 * ceil_div(gbps, 2 * design.gbps), design.uplinks)
    if consolidated and rails:
        return max(links, ceil_div(nodes * ceil_div(rails.count, 2) * rails.gbps, design.gbps))
    return links


def count_edges(blueprint: Blueprint, services: Services) -> int:
    uplink = blueprint.site.uplink
    if uplink.peers or uplink.routing == "static":
        return uplink.peer_count
    links = max(bank.members.stop for bank in services.banks(Purpose.UPLINK))
    return 2 * ceil_div(links, UPLINKS_PER_EDGE_PAIR)


def storage_servers(blueprint: Blueprint, group: Group, nodes: int) -> int:
    """How many servers the group without a count has, beside `nodes` nodes."""
    gbps = nodes * blueprint.server.gpus * blueprint.storage_gbps_per_gpu
    return max(_FEWEST_STORAGE_SERVERS, ceil(gbps / (group.ports * group.gbps))) if nodes else 0


def _consolidated(blueprint: Blueprint, nodes: int) -> Services | None:
    architecture, adapters = blueprint.architecture, blueprint.server.east_west
    design, layout = architecture.east_west, blueprint.site.layout
    if design is None or adapters is None or layout == "dedicated" or blueprint.planes != 1:
        return None
    usual = design.consolidated_up_to_units * architecture.nodes_per_unit
    if layout == "auto" and not (design.consolidated_by_default and nodes <= usual):
        return None
    # Keep ports for the largest usual size if there are enough, so that growth moves no cable.
    for room in (max(nodes, usual), nodes):
        links = pair_links(blueprint, room, consolidated=True)
        fabric = Bank(Purpose.FABRIC, architecture.north_south.gbps, links)
        rails = Bank(Purpose.RAIL, adapters.gbps, room * ceil_div(adapters.count, 2))
        node_banks = (rails, _node_bank(blueprint, room))
        share = _kept_for(blueprint, room, _share(blueprint, range(nodes)))
        banks = (*share, *_fixed(blueprint))
        oob = _oob_bank(blueprint, _CONSOLIDATED_OOB_PORTS)
        one_pair = room <= architecture.north_south.nodes_per_pair
        if one_pair and _fits(blueprint, [fabric, *node_banks, *banks, oob]):
            return Services(True, False, room, fabric, node_banks, (banks,), oob.ports)
    if layout == "auto":
        return None
    cause = f"one switch pair lacks the ports for {nodes} nodes and a non-blocking east-west"
    raise DoesNotFitError(cause, "Remove this line to get dedicated switches.", ("layout",))


def _node_bank(blueprint: Blueprint, nodes: int) -> Bank:
    adapter = blueprint.server.north_south
    return Bank(Purpose.SERVER, adapter.gbps, nodes * adapter.ports // 2)


def _oob_bank(blueprint: Blueprint, ports: int) -> Bank:
    return Bank(Purpose.MANAGEMENT, blueprint.architecture.oob.gbps, ports)


def _group_bank(group: Group, servers: range, due: int = 0) -> Bank:
    members = range(group.first + servers.start, group.first + servers.stop)
    return Bank(Purpose.SERVER, group.gbps, len(members) * group.ports // 2, members, group, due)


def _fixed_uplinks(blueprint: Blueprint) -> int:
    uplink = blueprint.site.uplink
    return uplink.links or (_FIREWALL_LINKS if uplink.routing == "static" else 0)


def _fixed(blueprint: Blueprint) -> Iterator[Bank]:
    if ports := _fixed_uplinks(blueprint) // 2:
        yield Bank(Purpose.UPLINK, blueprint.site.uplink.gbps, ports, range(ports))
    for group in (*blueprint.support, *blueprint.storage):
        if group.count:
            yield _group_bank(group, range(group.count))


def _share(blueprint: Blueprint, nodes: range) -> Iterator[Bank]:
    """The uplinks and storage that come with one compute pair's nodes."""
    due = nodes.start - nodes.start % blueprint.architecture.nodes_per_unit
    if not _fixed_uplinks(blueprint):
        per_pair = blueprint.architecture.north_south.nodes_per_pair
        first = nodes.start // per_pair * _uplinks_for(blueprint, per_pair)
        links = range(first, first + _uplinks_for(blueprint, len(nodes)))
        yield Bank(Purpose.UPLINK, blueprint.site.uplink.gbps, len(links), links, due=due)
    for group in blueprint.storage:
        if group.count is None:
            before, after = (
                storage_servers(blueprint, group, n) for n in (nodes.start, nodes.stop)
            )
            yield _group_bank(group, range(before, after), due)


def _uplinks_for(blueprint: Blueprint, nodes: int) -> int:
    """On each switch of a pair, as many to one peer as to another."""
    uplink = blueprint.site.uplink
    gbps = nodes * blueprint.server.gpus * blueprint.uplink_gbps_per_gpu
    return uplink.peer_count * ceil(gbps / (2 * uplink.peer_count * uplink.gbps))


def _kept_for(blueprint: Blueprint, nodes: int, share: Iterable[Bank]) -> list[Bank]:
    """A share with the ports that it will have at `nodes` nodes."""
    full = _share(blueprint, range(nodes))
    return [bank._replace(ports=whole.ports) for bank, whole in zip(share, full, strict=True)]


def _free_cages(blueprint: Blueprint, fabric: Bank) -> int:
    cages = blueprint.switch.cages[0]
    # An even number, so that the double splits below the fabric's cages start on odd ones.
    return cages.count - 2 * ceil_div(cages.needed(fabric.ports, fabric.gbps), 2)


def _fits(blueprint: Blueprint, banks: list[Bank]) -> bool:
    fabric, *others = banks
    cages = blueprint.switch.cages[0]
    return sum(cages.needed(b.ports, b.gbps) for b in others) <= _free_cages(blueprint, fabric)


def _packed(blueprint: Blueprint, fabric: Bank, banks: list[Bank]) -> list[list[Bank]]:
    """Border pairs, each filled until its cages or its bandwidth to the spines run out."""
    cages, uplink = blueprint.switch.cages[0], blueprint.site.uplink
    all_cages, all_gbps = _free_cages(blueprint, fabric), fabric.ports * fabric.gbps
    pairs: list[list[Bank]] = [[]]
    free_cages, free_gbps = all_cages, all_gbps
    for bank in banks:
        left = bank.members
        each = bank.group.ports // 2 if bank.group else 1
        # Each peer is linked to each switch, and a firewall's bond cannot span two pairs.
        step = 1 if bank.group else len(left) if uplink.routing == "static" else uplink.peer_count
        while left:
            ports = min(cages.ports_in(free_cages, bank.gbps), free_gbps // bank.gbps)
            members = ports // each // step * step
            if not members and not pairs[-1]:
                key = bank.group.key if bank.group else ("uplink",)
                cause = "a border pair cannot take these links"
                raise DoesNotFitError(cause, "Use fewer or slower ones.", key)
            if not members:
                pairs.append([])
                free_cages, free_gbps = all_cages, all_gbps
                continue
            taken, left = left[:members], left[members:]
            ports = len(taken) * each
            pairs[-1].append(Bank(bank.purpose, bank.gbps, ports, taken, bank.group, bank.due))
            free_cages -= cages.needed(ports, bank.gbps)
            free_gbps -= ports * bank.gbps
    return pairs
