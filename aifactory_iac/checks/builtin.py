"""The built-in checks, each under the name of its entry point."""

from aifactory_iac.checks.context import CheckContext
from aifactory_iac.checks.proofs.bandwidth import prove_bandwidth
from aifactory_iac.checks.proofs.bisection import prove_bisection
from aifactory_iac.checks.proofs.cable_reach import prove_reach
from aifactory_iac.checks.proofs.deviations import list_deviations
from aifactory_iac.checks.proofs.failures import single_failures
from aifactory_iac.checks.proofs.isolation import prove_isolation
from aifactory_iac.checks.proofs.maintenance import (
    NO_MAINTENANCE,
    drained_switches,
    prove_maintenance,
)
from aifactory_iac.checks.proofs.oversubscription import prove_oversubscription
from aifactory_iac.checks.results import Fault, Proof
from aifactory_iac.checks.rules import broken_rules
from aifactory_iac.checks.rules.far_ends import FarEnds


def invariants(context: CheckContext) -> Proof:
    faults = tuple(Fault("", f"{check}: {message}") for check, message in context.broken)
    summary = f"Ports, rails, addresses and racks are {'not ' if faults else ''}sound."
    return Proof("Invariants", summary, faults)


def rules(context: CheckContext) -> Proof:
    plan, configs = context.plan, context.configs
    broken = broken_rules(plan, configs.switches, configs.of, FarEnds(plan).link_settings)
    faults = configs.faults("rules", broken)
    summary = f"{'Not every' if faults else 'Every'} config keeps the rules of the Cumulus manual."
    return Proof("Config rules", summary, faults, notes=(f"From {configs.source}.",))


def routing(context: CheckContext) -> Proof:
    return context.routing.proof


def isolation(context: CheckContext) -> Proof:
    return prove_isolation(context.links, context.configs)


def oversubscription(context: CheckContext) -> Proof:
    return context.of_links("oversubscription", lambda: prove_oversubscription(context.links))


def bisection(context: CheckContext) -> Proof:
    return context.of_links(
        "bisection", lambda: prove_bisection(context.links, context.graphs.values())
    )


def bandwidth(context: CheckContext) -> Proof:
    return prove_bandwidth(context.shares)


def failures(context: CheckContext) -> Proof:
    return context.of_links("failures", lambda: single_failures(context.graphs.values()))


def maintenance(context: CheckContext) -> Proof:
    if context.links_in_service is context.links:
        return NO_MAINTENANCE
    drained = drained_switches(context.plan)
    return prove_maintenance(context.links_in_service, drained, context.graphs)


def reach(context: CheckContext) -> Proof:
    return prove_reach(context.plan)


def departures(context: CheckContext) -> Proof:
    return list_deviations(context.plan, context.shares)
