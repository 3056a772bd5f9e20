"""Handing out a switch's front-panel ports, a whole cage at a time."""

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.plan.ports import port_names


class Faceplate:
    def __init__(self, model: SwitchModel) -> None:
        self._model = model
        self._free: list[range] = []
        first = 1
        for run in model.cages:
            self._free.append(range(first, first + run.count))
            first += run.count

    def take(self, ports: int, gbps: int, *, from_top: bool = False) -> list[str]:
        """Ports from the lowest free cages or, counting down, from the highest."""
        which, run = next((i, r) for i, r in enumerate(self._model.cages) if gbps in r.splits)
        free, span, needed = self._free[which], run.span(gbps), run.needed(ports, gbps)
        if span == 2:
            # A double split starts on an odd cage and ends on an even one.
            free = (
                free[: len(free) - (free.stop - 1) % 2] if from_top else free[1 - free.start % 2 :]
            )
        assert needed <= len(free), "sizing has counted the cages"
        if from_top:
            self._free[which], cages = free[: len(free) - needed], free[len(free) - needed :]
            cages = cages[::span][::-1]
        else:
            self._free[which], cages = free[needed:], free[:needed:span]
        split, system = run.splits[gbps], self._model.system
        return [port for cage in cages for port in port_names(cage, split, system)][:ports]
