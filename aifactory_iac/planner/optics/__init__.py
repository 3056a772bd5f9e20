"""The plan's links as lengths of fibre and copper, with the parts at their ends."""

from collections.abc import Iterator, Mapping
from functools import cached_property, partial

from aifactory_iac.catalog import Parts
from aifactory_iac.plan import Cable, FullSize
from aifactory_iac.plan.cabling import Run, TooLong, Use
from aifactory_iac.planner.growth import Today
from aifactory_iac.planner.optics.lengths import Lengths
from aifactory_iac.planner.optics.runs import Runs, count_parts
from aifactory_iac.site import Site


class Optics:
    """The plan's `Cabling`."""

    def __init__(self, site: Site, parts: Parts, full_size: FullSize, today: Today) -> None:
        self._measure = partial(Lengths, site, parts, full_size, today)

    @cached_property
    def _runs(self) -> Runs:
        return Runs(self._measure())

    def run_of(self, cable: Cable) -> Run:
        return self._runs.run(*self._runs.lengths.measure([cable]))

    @cached_property
    def parts(self) -> Mapping[Use, int]:
        return count_parts(self._runs)

    def too_long(self) -> Iterator[TooLong]:
        for links in self._runs.lengths.links.values():
            for _, _, a_cage, b_cage, metres, cable in links:
                if metres > a_cage.reach_m or metres > b_cage.reach_m:
                    cage = min(a_cage, b_cage, key=lambda cage: cage.reach_m)
                    yield TooLong(cable, metres, cage.connector, cage.reach_m)
