"""The bandwidth of each GPU, against the architecture's minimum."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from aifactory_iac.checks.proofs import traffic
from aifactory_iac.checks.proofs.graph import Graph
from aifactory_iac.checks.proofs.links import Links
from aifactory_iac.checks.proofs.records import Proof, Table
from aifactory_iac.checks.proofs.traffic import Side
from aifactory_iac.checks.proofs.wording import figure, listed, rounded
from aifactory_iac.plan import Network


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
