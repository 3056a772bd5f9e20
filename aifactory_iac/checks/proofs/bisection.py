"""The bandwidth between the two halves of the nodes, and between any two sets of them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import chain

from aifactory_iac.checks.proofs import traffic
from aifactory_iac.checks.proofs.graph import Graph
from aifactory_iac.checks.proofs.links import Links, gbps_by_switch
from aifactory_iac.checks.proofs.traffic import Side, Traffic
from aifactory_iac.checks.results import Fault, Figures, Proof, Table, finding_name
from aifactory_iac.common.networks import Role
from aifactory_iac.common.wording import figure, percent
from aifactory_iac.plan import Cable, Network
from aifactory_iac.site import ComputeGroup

_HEADINGS = (
    "network",
    ">Gb/s across",
    ">Gb/s of the half's ports",
    ">share",
    ">any split, at least",
    ">required",
    "held back by",
)
_NOTES = (
    "The most that the first half of the nodes can send to the second, in one direction."
    " East-west must also have line rate across any other split. North-south and storage are sized"
    " for the bandwidth of each GPU instead, so they may have less.",
)
_DIGITS = 6


def prove_bisection(links: Links, graphs: Iterable[Graph]) -> Proof:
    flows = [graph.traffic for graph in graphs if graph.traffic.rails_of]
    flows += (
        traffic.from_nodes(links, network)
        for network in (Network.NORTH_SOUTH, Network.STORAGE)
        if links.switches(network)
    )
    figures: list[Figures] = []
    rows, faults = [], []
    for whole in flows:
        compute = whole.rails_of
        if (nodes := len(links.plan.nodes_in[compute.name] if compute else links.nodes)) < 2:
            continue
        name, (gbps, line_rate, cause) = whole.scope, _across(links, whole, nodes)
        worst = min(worst_shares(links, compute).values(), default=0) if compute else None
        if gbps < (line_rate if compute else 1):
            message = f"{name} carries {gbps:,}G between the halves, of {line_rate:,}G"
            faults.append(Fault(finding_name("bisection", *name.in_finding, f"{gbps}G"), message))
        elif worst is not None and worst < 1:
            share = figure(100 * worst)
            message = f"{name} is sure of only {share}% of line rate between any two sets of nodes"
            faults.append(Fault(finding_name("bisection", *name.in_finding, f"{share}%"), message))
        any_split = "" if worst is None else f"{figure(100 * worst)}%"
        cells = *map(figure, (gbps, line_rate)), percent(gbps, line_rate), any_split
        rows.append((str(name), *cells, "100%" if compute else "a path", " and ".join(cause)))
        figures.append(
            name.figures("network")
            | {"gbps": gbps, "line_rate_gbps": line_rate, "any_split": worst}
            | {"needs_line_rate": bool(compute), "bottleneck": cause}
        )
    shares = ", ".join(f"{r[3]} in {r[0]} (required: {r[5]})" for r in rows)
    summary = f"Of the nodes' line rate, {shares}." if rows else "One node has no other half."
    table = Table(_HEADINGS, tuple(rows))
    return Proof("Bisection bandwidth", summary, (*faults,), table, _NOTES, (*figures,))


def _across(links: Links, whole: Traffic, nodes: int) -> tuple[int, int, list[str]]:
    """The flow between the halves, the speed of the smaller half's ports, and the bottleneck."""
    (ends,) = whole.ends
    # The ends are in the order of the nodes, and each node has as many.
    count = len(ends.cables)
    middle = nodes // 2 * (count // nodes)
    halves = [ends.between(0, middle), ends.between(middle, count)._replace(side=Side.RECEIVER)]
    line_rate = min(half.gbps for half in halves)
    graph = Graph(links, whole._replace(ends=halves))
    if (gbps := graph.intact.total_gbps) == line_rate:
        return gbps, line_rate, [f"{ends.noun} cables"]
    return gbps, line_rate, graph.bottleneck(when_fair=False)


def worst_shares(links: Links, compute: ComputeGroup) -> dict[int, float]:
    """By plane, among the leaves that have rails in service."""
    planes: dict[int, list[Cable]] = defaultdict(list)
    for cable in links.rails(compute):
        planes[cable.plane].append(cable)
    return {
        plane: min(1, round(worst_share(links, gbps_by_switch(rails)), _DIGITS))
        for plane, rails in planes.items()
    }


def worst_share(links: Links, loads: Mapping[str, int]) -> float:
    """`loads` is the Gb/s of each leaf's servers."""
    if len(loads) < 2:
        return 1
    device, between, total = links.plan.device, links.between, sum(loads.values())
    # A set of leaves is a number with one bit for each.
    bits = {leaf: 1 << number for number, leaf in enumerate(loads)}
    every_leaf = sum(bits.values())

    @cache
    def most_gbps(leaves: int) -> int:
        """They can send no more than their own rails carry, or than all other rails take."""
        own = sum(gbps for leaf, gbps in loads.items() if bits[leaf] & leaves)
        return min(own, total - own)

    below: dict[str, int] = defaultdict(int)
    room: dict[str, float] = {}
    share = 0.0
    # The leaves of a pod have the same links, so each such set is taken as one.
    alike: dict[tuple[int, tuple[str, ...], tuple[int, ...]], int] = defaultdict(int)
    for leaf, load in loads.items():
        alike[load, tuple(between[leaf]), tuple(between[leaf].values())] |= bits[leaf]
    for (load, peers, speeds), leaves in alike.items():
        for peer, gbps in zip(peers, speeds, strict=True):
            fits = gbps / min(load, total - load)
            if peer in loads and len(loads) == 2:
                share = fits
            elif device[peer].role is Role.SPINE:
                below[peer] |= leaves
                room[peer] = min(room.get(peer, fits), fits)
    share += sum(room.pop(spine) for spine, leaves in below.items() if leaves == every_leaf)

    cores = dict.fromkeys(chain.from_iterable(between[spine] for spine in room))
    needs = {spine: most_gbps(below[spine]) for spine in room}
    for core in (name for name in cores if device[name].role is Role.CORE):
        offers: dict[int, dict[str, float]] = defaultdict(dict)
        for spine, gbps in between[core].items():
            if spine in room:
                offers[below[spine]][spine] = min(room[spine], gbps / needs[spine])
        groups = _covering(offers, every_leaf)
        taken = min((sum(group.values()) for group in groups), default=0)
        for group in groups if taken > 0 else ():
            part = taken / sum(group.values())
            for spine, offer in group.items():
                room[spine] -= offer * part
        share += taken
    return share


def _covering(offers: dict[int, dict[str, float]], every_leaf: int) -> list[dict[str, float]]:
    """Groups of spines that reach every leaf between them, or none if there are no such."""
    groups, reached = [], 0
    for leaves in sorted(offers, key=int.bit_count, reverse=True):
        if leaves & ~reached:
            groups.append(offers[leaves])
            reached |= leaves
    return groups if reached == every_leaf else []
