"""No run is longer than its medium reaches."""

from collections import defaultdict
from collections.abc import Iterator

from aifactory_iac.checks.configs import place_of
from aifactory_iac.checks.results import Fault, Proof, finding_name
from aifactory_iac.plan import Plan
from aifactory_iac.plan.memo import per_design


def prove_reach(plan: Plan) -> Proof:
    runs: dict[tuple[str, str], list[str]] = defaultdict(list)
    for racks, sentence in per_design(plan, "reach", lambda: list(too_long(plan))):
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
    return Proof("Cable reach", summary, faults)


def too_long(plan: Plan) -> Iterator[tuple[tuple[str, str], str]]:
    """The racks of each link that is past reach, and a sentence."""
    for cable, metres, connector, reach_m in plan.cabling.too_long():
        a, b = plan.device[cable.a_device], plan.device[cable.b_device]
        route = f"{cable.label} runs {metres:,} m from {a.rack} to {b.name} in {b.rack}"
        yield (a.rack, b.rack), f"{route}, and {cable.gbps}G from {connector} reaches {reach_m:,} m"


def _place(plan: Plan, racks: tuple[str, str]) -> str:
    site = plan.site
    moved = [name for name in site.floor.racks if name.lower() in map(str.lower, racks)]
    is_set = ("floor",) in site.document.lines
    return place_of(site, ("floor", "racks", *moved[:1]) if is_set else site.size_key)
