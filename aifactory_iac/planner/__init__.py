"""From a site to its Plan, one step after the other."""

from aifactory_iac.plan import Plan
from aifactory_iac.planner.addressing import assign_addresses
from aifactory_iac.planner.advice import advise
from aifactory_iac.planner.fitting import fit, pool_use
from aifactory_iac.planner.growth import bought_for_growth, keep_what_is_due
from aifactory_iac.planner.racks import place
from aifactory_iac.planner.roster import name_devices
from aifactory_iac.planner.routing import route
from aifactory_iac.planner.wiring import wire
from aifactory_iac.site import Site, resolve

__all__ = ["plan_site"]


def plan_site(site: Site) -> Plan:
    """Plan a site. Raises `InputError` if it cannot be built as written.

    The site is planned whole at the size of `grow_to`, and what is not due yet is then left out.
    That is why growth only ever adds rows.
    """
    blueprint = resolve(site)
    shape, space = fit(blueprint)
    roster = name_devices(shape)
    wiring = wire(shape, roster)
    floor = place(shape, roster)
    addressing = assign_addresses(shape, roster, wiring, space)
    today = keep_what_is_due(blueprint.nodes, roster, wiring, floor, addressing)
    return Plan(
        blueprint=blueprint,
        layout=shape.layout,
        devices=today.devices,
        racks=today.racks,
        cables=today.cables,
        subnets=today.subnets,
        addresses=today.addresses,
        attachments=today.attachments,
        routers=route(shape, roster, wiring, space, addressing, today),
        pools=pool_use(shape),
        rails=space.rails(),
        services=addressing.services(site.services),
        bought_for_growth=bought_for_growth(blueprint, today.devices),
        warnings=tuple(advise(blueprint, today.cables)),
    )
