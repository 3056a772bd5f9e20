"""The bandwidth of each GPU, against the architecture's minimum."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from math import isclose
from typing import NamedTuple

from aifactory_iac.checks.proofs import traffic
from aifactory_iac.checks.proofs.graph import Graph
from aifactory_iac.checks.proofs.links import Links
from aifactory_iac.checks.proofs.traffic import Side
from aifactory_iac.checks.results import Fault, Proof, Table, finding_name
from aifactory_iac.common.wording import figure, listed, rounded
from aifactory_iac.plan import Network, Plan
from aifactory_iac.site import ComputeGroup


class Share(NamedTuple):
    traffic: str
    gbps_per_gpu: Fraction
    minimum: float
    """The architecture's."""
    asked_for: float | None
    """What the site file asks for, if that is less."""
    stranded: list[str]

    def is_under(self, mark: float) -> bool:
        return float(self.gbps_per_gpu) < mark and not isclose(self.gbps_per_gpu, mark)

    def fault(self) -> Fault | None:
        name, rate = self.traffic, figure(self.gbps_per_gpu)
        if self.stranded:
            message = f"{name} does not reach {listed(self.stranded)}"
        elif self.asked_for and self.is_under(self.asked_for):
            message = f"{name} has {rate} Gb/s a GPU, and the site asks for {self.asked_for:g}"
        elif not self.asked_for and self.is_under(self.minimum):
            message = (
                f"{name} has {rate} Gb/s a GPU, and the architecture's minimum is {self.minimum:g}"
            )
        else:
            return None
        finding = finding_name("bandwidth", name, rate.replace(",", ""))
        return Fault(finding, message, is_outage=bool(self.stranded))


def shares(links: Links, graphs: Mapping[str, Graph]) -> list[Share]:
    plan, compute = links.plan, links.compute
    architecture, gpus = compute.architecture, compute.server.gpus
    wanted = []
    if architecture.east_west and (adapters := compute.server.east_west):
        each_plane = architecture.east_west.gbps_per_gpu or adapters.count * adapters.gbps / gpus
        wanted.append(("east-west", graphs["east-west"], each_plane * compute.planes))
    if graph := graphs.get("storage"):
        wanted.append(("storage", graph, architecture.north_south.storage_gbps_per_gpu))
    if plan.storage.fabric and (gbytes := architecture.storage.least_gbytes_per_node):
        graph = Graph(links, traffic.from_nodes(links, Network.STORAGE))
        wanted.append(("storage switches", graph, 8 * gbytes / gpus))
    wanted.append(("uplink", graphs["uplink"], architecture.north_south.uplink_gbps_per_gpu))
    found, asked = [], list(_asked_for(plan, compute))
    for name, graph, minimum in wanted:
        cut_off, _, rate = graph.intact
        stranded = [
            n
            for like_ends in cut_off
            if like_ends.ends.side is Side.SENDER
            for n in like_ends.names()
        ]
        lower = min((g for own, g in asked if own == name and g < minimum), default=None)
        found.append(Share(name, Fraction(0) if stranded else rate, minimum, lower, stranded))
    return found


def _asked_for(plan: Plan, compute: ComputeGroup) -> Iterator[tuple[str, float]]:
    """The Gb/s a GPU that the site file's own words come to, whatever was planned from them."""
    uplink, storage = plan.site.uplink, plan.site.storage
    gpus = compute.gpus
    if links := uplink.fixed_links:
        yield "uplink", links * uplink.gbps / gpus
    else:
        yield "uplink", plan.bandwidth.uplink_gbps_per_gpu
    yield "storage", plan.bandwidth.storage_gbps_per_gpu
    groups = [g for g in plan.storage.groups if g.network is Network.STORAGE] or plan.storage.groups
    if groups and all(group.count for group in groups):
        yield "storage", sum((g.count or 0) * g.ports * g.gbps for g in groups) / gpus
    if storage.gbytes_per_node:
        gbps = 8 * storage.gbytes_per_node / compute.server.gpus
        yield from (("storage", gbps), ("storage switches", gbps))


def prove_bandwidth(found: list[Share]) -> Proof:
    faults = tuple(filter(None, (share.fault() for share in found)))
    rows = tuple(
        (s.traffic, figure(s.gbps_per_gpu), figure(s.minimum), figure(s.asked_for or s.minimum))
        for s in found
    )
    figures = tuple(
        {"traffic": s.traffic, "gbps_per_gpu": rounded(s.gbps_per_gpu), "minimum": s.minimum}
        | ({"asked_for": round(s.asked_for, 3)} if s.asked_for else {})
        for s in found
    )
    summary = f"In Gb/s, {', '.join(f'{name} {rate}' for name, rate, *_ in rows)}."
    note = (
        "What every GPU can send at the same time, with one kind of traffic at a time: to the top"
        " tier of east-west, to the storage servers, and to the customer's routers."
    )
    shown = 4 if any(share.asked_for for share in found) else 3
    headings = ("traffic", ">Gb/s a GPU", ">minimum", ">asked for")[:shown]
    table = Table(headings, tuple(row[:shown] for row in rows))
    return Proof("Bandwidth for each GPU", summary, faults, table, (note,), figures)
