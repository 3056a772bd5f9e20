"""Every cable of the site at its full size."""

from aifactory_iac.planner.roster import Roster
from aifactory_iac.planner.shape import Shape
from aifactory_iac.planner.wiring.east_west import wire_east_west
from aifactory_iac.planner.wiring.north_south import wire_north_south
from aifactory_iac.planner.wiring.oob import wire_oob
from aifactory_iac.planner.wiring.records import Bond, ManagementLink, RailLink, Uplink, Wiring

__all__ = ["Bond", "ManagementLink", "RailLink", "Uplink", "Wiring", "wire"]


def wire(shape: Shape, roster: Roster) -> Wiring:
    wiring = Wiring()
    wire_east_west(wiring, shape, roster)
    wire_north_south(wiring, shape, roster)
    wire_oob(wiring, shape, roster)
    return wiring
