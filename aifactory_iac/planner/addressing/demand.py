"""The highest positions of a site: if they have addresses and numbers, all do."""

from collections import Counter
from dataclasses import dataclass

from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Network
from aifactory_iac.planner.addressing import scheme
from aifactory_iac.planner.shape import Fabric, FabricId, Series, Shape


@dataclass(frozen=True, slots=True)
class Demand:
    storage_servers: int
    loopback_slots: dict[FabricId, int]
    switches: dict[FabricId, int]
    """Those with a loopback."""
    as_index: int
    shared_blocks: dict[Network, int]


AsHolder = tuple[FabricId, Series, int]
"""The switches that share an AS."""


def as_holder(fabric: Fabric, series: Series, number: int) -> AsHolder:
    """Leaves have an AS each, the spines of a group share one, and so do all cores."""
    if series.role is not Role.LEAF:
        number = number // fabric.clos.group_spines if series.role is Role.SPINE else 0
    return fabric.twin, series, fabric.place(series, number) + 1


def switch_place(fabric: Fabric, series: Series, number: int) -> int:
    """Of a switch of pod 0, among the shared switches."""
    return scheme.shared_switch_place(fabric.twin, series, fabric.place(series, number))


def demand_of(shape: Shape) -> Demand:
    slots: dict[FabricId, int] = {}
    switches: Counter[FabricId] = Counter()
    highest_as = 0
    places = [(scheme.SHARED_SWITCHES, scheme.edge_place(shape.edges - 1))]
    for fabric in shape.fabrics:
        for run in fabric.clos.runs():
            last = run.numbers[-1]
            if not fabric.leaf_model.is_infiniband:
                slot = scheme.loopback_slot(run.series, last)
                slots[fabric.id] = max(slots.get(fabric.id, 0), slot)
                switches[fabric.id] += len(run.numbers)
                highest_as = max(highest_as, as_holder(fabric, run.series, last)[2])
            if run.pod == 0:
                place = switch_place(fabric, run.series, last)
                places.append((scheme.SHARED_SWITCHES, place))

    storage_servers = 0
    for group in shape.spec.storage.groups:
        last = max(shape.servers.storage_numbers(group))
        storage_servers = max(storage_servers, last + 1)
        places.append((scheme.STORAGE_BMCS, last))
        if group.network is Network.NORTH_SOUTH:
            places.append((scheme.STORAGE_IN_BAND, last))
        elif not shape.spec.storage.on_infiniband:
            places.append((scheme.STORAGE_SERVERS, last))
    uplink = shape.spec.site.uplink
    if uplink.routing == "static":
        places.append((scheme.FIREWALLS, 0))

    blocks = dict.fromkeys((Network.NORTH_SOUTH, Network.STORAGE, Network.OOB), 0)
    for subnets, place in places:
        blocks[subnets.network] = max(blocks[subnets.network], subnets.block(place))
    return Demand(storage_servers, slots, switches, highest_as, blocks)
