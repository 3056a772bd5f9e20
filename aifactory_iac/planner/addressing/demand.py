"""The highest positions of a site: if they have addresses and numbers, all do."""

from dataclasses import dataclass

from aifactory_iac.plan import Network, Purpose
from aifactory_iac.planner.addressing import scheme
from aifactory_iac.planner.shape import Clos, FabricId, Series, Shape


@dataclass(frozen=True, slots=True)
class Demand:
    networks: tuple[Network, ...]
    nodes: int
    pods: int
    loopback_slots: dict[FabricId, int]
    as_index: int
    shared_blocks: dict[Network, int]


def as_index(clos: Clos, series: Series, number: int) -> int:
    """Leaves have an AS each, the spines of a group share one, and so do all cores."""
    if series.role == "leaf":
        return number + 1
    return number // clos.group_spines + 1 if series.role == "spine" else 1


def demand_of(shape: Shape) -> Demand:
    slots: dict[FabricId, int] = {}
    highest_as = 0
    places = [(scheme.SHARED_SWITCHES, scheme.edge_place(shape.edges - 1))]
    for fabric in shape.fabrics:
        for run in fabric.clos.runs():
            last = run.numbers[-1]
            slots[fabric.id] = max(slots.get(fabric.id, 0), scheme.loopback_slot(run.series, last))
            highest_as = max(highest_as, as_index(fabric.clos, run.series, last))
            if run.pod == 0:
                place = scheme.shared_switch_place(fabric.id, run.series, last)
                places.append((scheme.SHARED_SWITCHES, place))

    last_servers = {
        bank.group: bank.members[-1]
        for bank in shape.services.banks(Purpose.SERVER)
        if bank.members
    }
    for group, last in last_servers.items():
        if group and group.role == "storage":
            in_band = group.network == Network.NORTH_SOUTH
            places.append((scheme.STORAGE_IN_BAND if in_band else scheme.STORAGE_SERVERS, last))
            places.append((scheme.STORAGE_BMCS, last))
    uplink = shape.blueprint.site.uplink
    if uplink.routing == "static":
        places.append((scheme.FIREWALLS, 0))

    blocks = dict.fromkeys((Network.NORTH_SOUTH, Network.STORAGE, Network.OOB), 0)
    for subnets, place in places:
        blocks[subnets.network] = max(blocks[subnets.network], subnets.block(place))
    networks = tuple(n for n in Network if shape.blueprint.planes or n is not Network.EAST_WEST)
    return Demand(networks, shape.nodes, shape.pods, slots, highest_as, blocks)
