"""The invariants of a plan. They read its rows afresh, and share no arithmetic with the planner."""

from collections.abc import Callable, Iterable

from aifactory_iac.checks.invariants import (
    addresses,
    dpus,
    east_west,
    numbers,
    ports,
    racks,
    servers,
)
from aifactory_iac.errors import Finding
from aifactory_iac.plan import Plan
from aifactory_iac.progress import Progress, unobserved

__all__ = ["broken_invariants"]

_CHECKS: dict[str, Callable[[Plan], Iterable[str]]] = {
    "ports": ports.used_once_and_on_the_hardware,
    "speeds": ports.speeds_match,
    "rails": east_west.rails_on_their_leaves,
    "non-blocking": east_west.non_blocking,
    "redundancy": servers.on_two_switches,
    "bmc-access": servers.only_admins_reach_bmcs,
    "dpus": dpus.arm_sides,
    "addresses": addresses.used_once,
    "subnets": addresses.subnets_apart,
    "numbers": numbers.used_once,
    "racks": racks.within_budget,
}


def broken_invariants(plan: Plan, *, progress: Progress = unobserved) -> list[Finding]:
    if unknown := [Finding("devices", problem) for problem in ports.devices_known(plan)]:
        return unknown
    findings: list[Finding] = []
    for number, (name, check) in enumerate(_CHECKS.items()):
        progress(f"checking {name}", number / len(_CHECKS))
        findings += (Finding(name, problem) for problem in check(plan))
    return findings
