"""Oversubscription, bisection, and the bandwidth of each GPU."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from aifactory_iac.plan import Device, Network, Purpose
from aifactory_iac.proofs import traffic
from aifactory_iac.proofs.graph import Graph
from aifactory_iac.proofs.links import Links, height, tier
from aifactory_iac.proofs.records import Figures, Proof, Table
from aifactory_iac.proofs.traffic import Side, Traffic
from aifactory_iac.proofs.wording import figure, listed, percent, rounded


class _Load(NamedTuple):
    switch: Device
    below: int
    onward: int

    @property
    def ratio(self) -> float:
        return self.below / self.onward if self.onward else float("inf") if self.below else 0

    def __str__(self) -> str:
        return f"{round(self.ratio, 2):g}:1" if self.onward else "no way on"


def oversubscription(links: Links) -> Proof:
    figures: list[Figures] = []
    rows, problems, worst_of = [], list[str](), dict[str, _Load]()
    for network in Network:
        tiers: dict[str, list[_Load]] = defaultdict(list)
        for load in sorted(_loads(links, network), key=lambda load: height(load.switch)):
            tiers[tier(load.switch)].append(load)
        for name, loads in tiers.items():
            switch, below, onward = worst = max(loads, key=lambda load: load.ratio)
            worst_of[network] = max(worst_of.get(network, worst), worst, key=lambda x: x.ratio)
            limit = 1 if network is Network.EAST_WEST else None
            problems += (
                f"{x.switch.name} has {x.below:,}G of {network} from below and {x.onward:,}G onward"
                for x in loads
                if x.ratio > (limit or float("inf")) or (x.below and not x.onward)
            )
            counts = map(figure, (len(loads), below, onward))
            rows.append((f"{network} {name}", *counts, str(worst), f"{limit}:1" if limit else ""))
            figures.append(
                {"network": network, "tier": name, "switches": len(loads), "worst": switch.name}
                | {"below_gbps": below, "onward_gbps": onward, "limit": limit}
                | {"ratio": rounded(Fraction(below, onward)) if onward else None}
            )
    headings = ("tier", ">switches", ">Gb/s from below", ">Gb/s onward", ">ratio", ">limit")
    summary = f"At worst {', '.join(f'{load} in {n}' for n, load in worst_of.items())}."
    note = "Each row is its tier's worst switch. In a lone pair, onward is to the partner."
    table = Table(headings, tuple(rows))
    return Proof(
        "oversubscription", "Oversubscription", summary, table, (*problems,), (note,), (*figures,)
    )


def _loads(links: Links, network: Network) -> Iterator[_Load]:
    """Of each switch that has others above or beside it."""
    access: Counter[str] = Counter()
    if network is Network.EAST_WEST:
        switches = links.switches(links.carrier(network)) if links.plan.blueprint.planes else []
        purposes = [Purpose.RAIL]
    else:
        switches = links.switches(network)
        purposes = [Purpose.MANAGEMENT if network is Network.OOB else Purpose.SERVER]
        for cable in links.of(Purpose.UPLINK):
            access[cable.a_device] += cable.gbps
    for cable in (cable for purpose in purposes for cable in links.of(purpose)):
        access[cable.b_device] += cable.gbps
    heights = {switch.name: height(switch) for switch in switches}
    top = max(heights.values(), default=0)
    above = {switch.name: top + 1 for switch in links.plan.switches if network is Network.OOB}
    heights = above | heights
    for switch in switches:
        own, below, onward = heights[switch.name], access[switch.name], 0
        if own < top or switch.role == "leaf":
            for peer, gbps in links.between[switch.name].items():
                if (theirs := heights.get(peer, 0)) >= own:
                    onward += gbps
                elif theirs:
                    below += gbps
            yield _Load(switch, below, onward)


def bisection(links: Links, east_west: Traffic | None) -> Proof:
    flows = [east_west] if east_west else []
    flows += (
        traffic.from_nodes(links, network)
        for network in (Network.NORTH_SOUTH, Network.STORAGE)
        if links.switches(network)
    )
    figures: list[Figures] = []
    rows, problems = [], []
    notes = [
        "The most that the first half of the nodes can send to the second, in one direction."
        " It is exact for that split, and so an upper bound for the worst of all splits."
    ]
    for whole in flows if len(links.nodes) > 1 else ():
        gbps, line_rate = _across(links, whole)
        least = line_rate - narrow_gbps(links) if whole is east_west else 1
        if gbps < least:
            problems.append(f"{whole.name} carries {gbps:,}G between the halves, of {line_rate:,}G")
        elif whole is east_west and gbps < line_rate:
            notes.append("East-west is short by design: a part-filled group has fewer spines.")
        rows.append((str(whole.name), figure(gbps), figure(line_rate), percent(gbps, line_rate)))
        figures.append({"network": whole.name, "gbps": gbps, "line_rate_gbps": line_rate})
    shares = ", ".join(f"{share} in {network}" for network, _, _, share in rows)
    summary = f"Of the nodes' line rate, {shares}." if rows else "One node has no other half."
    table = Table(("network", ">Gb/s across", ">Gb/s of the half's ports", ">share"), tuple(rows))
    return Proof(
        "bisection", "Bisection bandwidth", summary, table, (*problems,), (*notes,), (*figures,)
    )


def _across(links: Links, whole: Traffic) -> tuple[int, int]:
    """The flow between the halves, and the speed of the smaller half's ports."""
    (ends,) = whole.ends
    # The ends are in the order of the nodes, and each node has as many.
    items = list(ends.cables.items())
    middle = len(links.nodes) // 2 * (len(items) // len(links.nodes))
    halves = [
        ends._replace(cables=dict(items[:middle])),
        ends._replace(cables=dict(items[middle:]), side=Side.RECEIVER),
    ]
    line_rate = min(sum(c.gbps for own in half.cables.values() for c in own) for half in halves)
    return Graph(links, whole._replace(ends=halves)).intact.total_gbps, line_rate


def narrow_gbps(links: Links) -> int:
    """The rails of leaves that have all their uplinks, but to fewer spines than other leaves."""
    switches = links.switches(Network.EAST_WEST)
    if not any(switch.role == "core" for switch in switches):
        return 0
    uplinks = {s.name: links.between[s.name] for s in switches if s.role == "leaf"}
    spines, gbps = max(map(len, uplinks.values())), max(sum(u.values()) for u in uplinks.values())
    narrow = {n for n, own in uplinks.items() if len(own) < spines and sum(own.values()) == gbps}
    return sum(c.gbps for c in links.of(Purpose.RAIL) if c.b_device in narrow) if narrow else 0


class Share(NamedTuple):
    traffic: str
    gbps_per_gpu: Fraction
    minimum: float
    stranded: list[str]

    @property
    def is_short(self) -> bool:
        return float(self.gbps_per_gpu) < self.minimum


def shares(links: Links, graphs: Mapping[str, Graph]) -> list[Share]:
    blueprint = links.plan.blueprint
    architecture, gpus = blueprint.architecture, blueprint.server.gpus
    wanted = []
    if architecture.east_west and (adapters := blueprint.server.east_west):
        each_plane = architecture.east_west.gbps_per_gpu or adapters.count * adapters.gbps / gpus
        wanted.append(("east-west", graphs["east-west"], each_plane * blueprint.planes))
    wanted.append(("storage", graphs["storage"], architecture.north_south.storage_gbps_per_gpu))
    if blueprint.storage_fabric and (gbytes := architecture.storage.least_gbytes_per_node):
        graph = Graph(links, traffic.from_nodes(links, Network.STORAGE))
        wanted.append(("storage switches", graph, 8 * gbytes / gpus))
    wanted.append(("uplink", graphs["uplink"], architecture.north_south.uplink_gbps_per_gpu))
    found = []
    for name, graph, minimum in wanted:
        cut_off, _, rate = graph.intact
        stranded = [n for crowd in cut_off if crowd.ends.side is Side.SENDER for n in crowd.names()]
        found.append(Share(name, Fraction(0) if stranded else rate, minimum, stranded))
    return found


def bandwidth(found: list[Share]) -> Proof:
    problems = tuple(
        f"{name} does not reach {listed(stranded)}"
        if stranded
        else f"{name} has {figure(rate)} Gb/s a GPU, and the architecture's minimum is {minimum:g}"
        for name, rate, minimum, stranded in filter(lambda share: share.is_short, found)
    )
    rows = tuple((s.traffic, figure(s.gbps_per_gpu), figure(s.minimum)) for s in found)
    figures = tuple(
        {"traffic": s.traffic, "gbps_per_gpu": rounded(s.gbps_per_gpu), "minimum": s.minimum}
        for s in found
    )
    summary = f"In Gb/s, {', '.join(f'{name} {rate}' for name, rate, _ in rows)}."
    note = (
        "What every GPU can send at the same time, with one kind of traffic at a time: to the top"
        " tier of east-west, to the storage servers, and to the customer's routers."
    )
    table = Table(("traffic", ">Gb/s a GPU", ">minimum"), rows)
    return Proof("bandwidth", "Bandwidth for each GPU", summary, table, problems, (note,), figures)
