"""The plan's links as lengths of fibre and copper, with the parts at their ends."""

from collections.abc import Iterator, Mapping

from aifactory_iac.plan import Cable, Plan
from aifactory_iac.plan.cabling import End, Medium, Part, Run
from aifactory_iac.plan.plan import cached_per_plan
from aifactory_iac.planner.optics.lengths import Survey
from aifactory_iac.planner.optics.runs import Fitter, Use, count_parts

__all__ = ["End", "Medium", "Part", "Run", "Use", "parts_of", "run_of", "too_long"]


def run_of(plan: Plan, cable: Cable) -> Run:
    fitter = _fitter(plan)
    return fitter.run(*fitter.survey.measure([cable]))


@cached_per_plan
def parts_of(plan: Plan) -> Mapping[Use, int]:
    """How many of each part each network takes, and where."""
    return count_parts(_fitter(plan))


def too_long(plan: Plan) -> Iterator[tuple[tuple[str, str], str]]:
    """The racks of each link that is longer than any part for its ports reaches, and a sentence."""
    for links in _fitter(plan).survey.links.values():
        for _, _, a_cage, b_cage, metres, cable in links:
            if metres > a_cage.reach_m or metres > b_cage.reach_m:
                cage = min(a_cage, b_cage, key=lambda cage: cage.reach_m)
                a, b = plan.device[cable.a_device], plan.device[cable.b_device]
                yield (
                    (a.rack, b.rack),
                    (
                        f"{cable.label} runs {metres:,} m from {a.rack} to {b.name} in {b.rack},"
                        f" and {cage.gbps}G from {cage.connector} reaches {cage.reach_m:,} m"
                    ),
                )


@cached_per_plan
def _fitter(plan: Plan) -> Fitter:
    return Fitter(Survey(plan))
