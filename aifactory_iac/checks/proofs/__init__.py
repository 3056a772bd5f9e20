"""Proofs about a plan, from its cables and its final configs."""

from collections.abc import Iterator

from aifactory_iac.checks.configs import Configs
from aifactory_iac.checks.proofs.bandwidth import bandwidth, shares
from aifactory_iac.checks.proofs.bisection import bisection
from aifactory_iac.checks.proofs.cable_reach import reach
from aifactory_iac.checks.proofs.deviations import departures
from aifactory_iac.checks.proofs.failures import losing, single_failures
from aifactory_iac.checks.proofs.graph import Graph
from aifactory_iac.checks.proofs.isolation import isolation
from aifactory_iac.checks.proofs.links import Links
from aifactory_iac.checks.proofs.maintenance import drained_switches, maintenance
from aifactory_iac.checks.proofs.oversubscription import oversubscription
from aifactory_iac.checks.proofs.routing import routing
from aifactory_iac.checks.proofs.traffic import every_traffic
from aifactory_iac.checks.results import Proof
from aifactory_iac.plan import Plan

__all__ = ["FLOWS", "SLOW", "prove", "without"]

FLOWS = ("oversubscription", "bisection", "bandwidth", "failures", "maintenance")
"""The proofs that follow packets over the links that `routing` leaves."""
SLOW = (*FLOWS, "reach", "departures")


def prove(configs: Configs) -> Iterator[Proof]:
    """Each is worked out when it is asked for, and those that are `SLOW` come last."""
    plan = configs.plan
    routed, dead = routing(configs)
    yield routed
    # A link that the site means to have dead is judged like a drain, and not as a flaw of design.
    meant = {name.lower() for name in plan.site.accept}
    links = Links(plan, (c for name in dead if name.lower() not in meant for c in dead[name]))
    yield isolation(links, configs)
    yield oversubscription(links)
    graphs = {traffic.name: Graph(links, traffic) for traffic in every_traffic(links)}
    yield bisection(links, graphs["east-west"].traffic if "east-west" in graphs else None)
    per_gpu = shares(links, graphs)
    yield bandwidth(per_gpu)
    yield single_failures(graphs.values())
    drained, shut = drained_switches(plan), [c for cables in dead.values() for c in cables]
    has_more = drained or not links.shut.issuperset(shut)
    yield maintenance(Links(plan, shut, drained) if has_more else None, drained, graphs)
    yield reach(plan)
    yield departures(plan, per_gpu)


def without(plan: Plan, part: str) -> Proof:
    """What one more switch or cable cuts off, on top of the drains and dead links of today."""
    _, dead = routing(Configs(plan, every=False))
    shut = (cable for cables in dead.values() for cable in cables)
    return losing(Links(plan, shut, drained_switches(plan)), part)
