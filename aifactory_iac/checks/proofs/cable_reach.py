"""No run is longer than its medium reaches."""

from collections import defaultdict

from aifactory_iac.checks.configs import place_of
from aifactory_iac.checks.results import Fault, Proof, finding_name
from aifactory_iac.plan import Plan
from aifactory_iac.planner.optics import too_long


def reach(plan: Plan) -> Proof:
    runs: dict[tuple[str, str], list[str]] = defaultdict(list)
    for racks, sentence in too_long(plan):
        runs[racks].append(sentence)
    faults = tuple(
        Fault(
            finding_name("reach", "+".join(racks)),
            f"{first} (and {len(others):,} more between these racks)" if others else first,
            _place(plan, racks),
        )
        for racks, (first, *others) in runs.items()
    )
    summary = f"{'Not every' if faults else 'Every'} run is within the reach of its medium."
    return Proof("reach", "Cable reach", summary, faults=faults)


def _place(plan: Plan, racks: tuple[str, str]) -> str:
    site = plan.site
    moved = [name for name in site.floor.racks if name.lower() in map(str.lower, racks)]
    is_set = ("floor",) in site.document.lines
    return place_of(site, ("floor", "racks", *moved[:1]) if is_set else site.size_key)
