"""Proofs about a plan, from its cables and its generated configs."""

from collections.abc import Iterable

from aifactory_iac.checks.proofs.bandwidth import bandwidth, shares
from aifactory_iac.checks.proofs.bisection import bisection, narrow_gbps
from aifactory_iac.checks.proofs.departures import departures
from aifactory_iac.checks.proofs.failures import losing, single_failures
from aifactory_iac.checks.proofs.graph import Graph
from aifactory_iac.checks.proofs.isolation import isolation
from aifactory_iac.checks.proofs.links import Links
from aifactory_iac.checks.proofs.oversubscription import oversubscription
from aifactory_iac.checks.proofs.records import Proof, Table
from aifactory_iac.checks.proofs.traffic import every_traffic
from aifactory_iac.plan import Plan
from aifactory_iac.review.cabling import too_long

__all__ = ["Proof", "Table", "losing", "prove"]


def prove(plan: Plan, *, every_config: bool = False) -> tuple[Proof, ...]:
    """Without `every_config`, isolation is proved from one switch of each kind."""
    links = Links(plan)
    graphs = {traffic.name: Graph(links, traffic) for traffic in every_traffic(links)}
    east_west = graphs["east-west"].traffic if "east-west" in graphs else None
    per_gpu = shares(links, graphs)
    return (
        oversubscription(links),
        bisection(links, east_west),
        bandwidth(per_gpu),
        isolation(links, every_config=every_config),
        single_failures(graphs.values()),
        _reach(too_long(plan)),
        departures(plan, per_gpu, narrow=bool(narrow_gbps(links))),
    )


def _reach(runs: Iterable[str]) -> Proof:
    problems = tuple(runs)
    summary = f"{'Not every' if problems else 'Every'} run is within the reach of its medium."
    return Proof("reach", "Cable reach", summary, problems=problems)
