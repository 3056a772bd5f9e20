"""Every cable of the site at its full size."""

from aifactory_iac.planner.positions import Positions
from aifactory_iac.planner.shape import Shape
from aifactory_iac.planner.wiring.east_west import wire_east_west
from aifactory_iac.planner.wiring.oob import tracked_links, wire_oob, wire_tracking_links
from aifactory_iac.planner.wiring.pairs import wire_pairs
from aifactory_iac.planner.wiring.records import Bond, ManagementLink, RailLink, Uplink, Wiring

__all__ = ["Bond", "ManagementLink", "RailLink", "Uplink", "Wiring", "tracked_links", "wire"]


def wire(shape: Shape, positions: Positions) -> Wiring:
    wiring = Wiring()
    wire_east_west(wiring, shape, positions)
    for fabric in shape.pair_fabrics:
        wire_pairs(wiring, shape, positions, fabric)
    wire_oob(wiring, shape, positions)
    wire_tracking_links(wiring, shape, positions)
    return wiring
