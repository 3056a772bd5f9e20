"""From a site to its Plan, one step after the other."""

from aifactory_iac.common.progress import Progress, unobserved
from aifactory_iac.plan import FullSize, Plan
from aifactory_iac.planner.addressing import assign_addresses
from aifactory_iac.planner.capacity import fit, pool_use
from aifactory_iac.planner.devices import name_devices
from aifactory_iac.planner.forwarding_tables import tier_loads
from aifactory_iac.planner.growth import (
    absent_nodes,
    bought_for_growth,
    keep_what_is_due,
    of_those_present,
    without,
)
from aifactory_iac.planner.identities import identify, sheet_advice
from aifactory_iac.planner.infiniband import infiniband_fabrics
from aifactory_iac.planner.kubernetes import cluster_advice, plan_cluster
from aifactory_iac.planner.racks import place
from aifactory_iac.planner.routing import route
from aifactory_iac.planner.warnings import advise
from aifactory_iac.planner.wiring import wire
from aifactory_iac.planner.wiring.spare_ports import move_links
from aifactory_iac.site import Site, resolve

__all__ = ["plan_site"]


def plan_site(site: Site, *, progress: Progress = unobserved) -> Plan:
    """Plan a site. Raises `InputError` if it cannot be built as written.

    The site is planned whole at the size of `grow_to`, and what is not due yet is then left out.
    That is why growth only ever adds rows.
    """
    progress("sizing", 0)
    blueprint = resolve(site)
    shape, space = fit(blueprint)
    positions = name_devices(shape)
    progress("wiring", 0.1)
    wiring, moved_from = move_links(site, positions, wire(shape, positions))
    progress("racking", 0.35)
    floor = place(shape, positions)
    progress("addressing", 0.45)
    addressing = assign_addresses(shape, positions, wiring, space)
    due = keep_what_is_due(blueprint.slots, positions, wiring, floor, addressing)
    absent = absent_nodes(site, due)
    today = without(absent, due)
    progress("routing", 0.8)
    routers = route(shape, positions, wiring, space, addressing, today)
    identities = of_those_present(identify(blueprint.sheets.entries, due), absent)
    infiniband = infiniband_fabrics(site, today, identities.guids)
    tiers = tier_loads(shape.layout, today, routers, infiniband)
    return Plan(
        blueprint=blueprint,
        layout=shape.layout,
        devices=today.devices,
        racks=today.racks,
        cables=today.cables,
        subnets=today.subnets,
        addresses=today.addresses,
        attachments=today.attachments,
        routers=routers,
        infiniband=infiniband,
        identities=identities,
        tiers=tiers,
        pools=pool_use(shape),
        rails=space.rails(),
        services=addressing.services(site.services),
        bought_for_growth=bought_for_growth(blueprint, today.devices),
        full_size=FullSize(floor.devices, wiring.cables, floor.pods),
        warnings=(
            *advise(blueprint, today, tiers, infiniband),
            *cluster_advice(blueprint),
            *sheet_advice(blueprint, due),
        ),
        kubernetes=plan_cluster(blueprint, today.devices, space, addressing),
        absent=absent,
        moved_from=moved_from,
        secondary_subnets={second: own for own, second in addressing.secondaries.items()},
    )
