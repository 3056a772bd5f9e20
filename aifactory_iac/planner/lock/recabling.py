"""The state of a site's cabling while the lock's rows and the formula's are joined."""

from aifactory_iac.plan import Cable, Purpose
from aifactory_iac.planner.lock.holding import Holding
from aifactory_iac.planner.lock.seating import Seating
from aifactory_iac.planner.positions import Position, Positions
from aifactory_iac.planner.shape import Fabric, Shape

Leaves = tuple[Position, Position]


class Recabling:
    def __init__(self, held: Holding, shape: Shape, positions: Positions, here: set[str]) -> None:
        self.held, self.shape, self.positions = held, shape, positions
        self.device = {device.name: device for device in positions}
        self.seating = Seating(held, positions.switches.values())
        self.here = here
        """Today's devices. It gains each switch and router that a link of theirs ends on."""
        self.final: dict[Cable, Cable] = {}
        """By its proposal, each link of a server, router or management port that is settled.

        A row may leave a port to the planner, and that is empty until the link is seated.
        """
        self._fabrics = {fabric.id: fabric for fabric in shape.fabrics}

    def fabric_of(self, switch: str) -> Fabric:
        fabric = self.device[switch].fabric
        assert fabric is not None
        return self._fabrics[fabric]

    def pair_of(self, switch: str) -> Leaves:
        own = self.device[switch]
        return self.positions.pair(self.fabric_of(switch), own.series, own.number // 2)

    def bring(self, switch: str) -> None:
        """Of a pair, both come."""
        pair = self.pair_of(switch) if self.fabric_of(switch).services else ()
        self.here.update((switch, *(own.name for own in pair)))


def switch_end(cable: Cable) -> tuple[str, str]:
    """Of a link that is not between two switches of a fabric."""
    return cable.a_end if cable.purpose is Purpose.UPLINK else cable.b_end
