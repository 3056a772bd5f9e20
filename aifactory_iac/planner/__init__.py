"""From a site to its Plan, one step after the other."""

from aifactory_iac.common.progress import Progress, unobserved
from aifactory_iac.plan import FullSize, Plan
from aifactory_iac.planner.addressing import assign_addresses
from aifactory_iac.planner.addressing.management import bootstrap_leases
from aifactory_iac.planner.capacity import fit, pool_use
from aifactory_iac.planner.devices import name_devices
from aifactory_iac.planner.floor import lay_out
from aifactory_iac.planner.forwarding_tables import tier_loads
from aifactory_iac.planner.growth import (
    absent_nodes,
    bought_for_growth,
    keep_what_is_due,
    of_those_present,
    without,
)
from aifactory_iac.planner.identities import identify, sheet_warnings
from aifactory_iac.planner.infiniband import infiniband_fabrics
from aifactory_iac.planner.optics import Optics
from aifactory_iac.planner.racks import place
from aifactory_iac.planner.routing import route
from aifactory_iac.planner.schedulers import cluster_warnings, plan_kubernetes, plan_slurm
from aifactory_iac.planner.warnings import site_warnings
from aifactory_iac.planner.wiring import wire
from aifactory_iac.planner.wiring.spare_ports import move_links
from aifactory_iac.readers.ibnetdiscover import Discovered
from aifactory_iac.site import Site
from aifactory_iac.site.resolving import resolve
from aifactory_iac.site.sources import Sources, read_discovered
from aifactory_iac.site.spec import SiteSpec

__all__ = ["plan_site"]


def plan_site(site: Site, *, progress: Progress = unobserved) -> Plan:
    """Plan a site. Raises `InputError` if it cannot be built as written."""
    progress("sizing", 0)
    spec = resolve(site)
    return plan_spec(spec, Sources(spec), read_discovered(site), progress)


def plan_spec(spec: SiteSpec, sources: Sources, discovered: Discovered, progress: Progress) -> Plan:
    """It reads no file.

    The site is planned whole at the size of `grow_to`, and what is not due yet is then left out.
    That is why growth only ever adds rows.
    """
    site = spec.site
    shape, space = fit(spec)
    positions = name_devices(shape)
    progress("wiring", 0.1)
    wiring, moved_from = move_links(site, positions, wire(shape, positions))
    progress("racking", 0.35)
    devices, racks = place(shape, positions)
    full_size = FullSize(devices, wiring.cables, lay_out(site, racks))
    progress("addressing", 0.45)
    addressing = assign_addresses(shape, positions, wiring, space)
    due = keep_what_is_due(spec.compute.slots, positions, wiring, full_size, addressing)
    absent = absent_nodes(site, due)
    today = without(absent, due)
    progress("routing", 0.8)
    routers = route(shape, positions, wiring, space, addressing, today)
    identities = of_those_present(identify(sources.sheets.entries, due), absent)
    infiniband = infiniband_fabrics(site, today, discovered, identities.guids)
    tiers = tier_loads(shape.layout, today, routers, infiniband)
    return Plan(
        site=site,
        slug=spec.slug,
        sources=sources,
        compute_groups=(spec.compute,),
        storage=spec.storage,
        bandwidth=spec.bandwidth,
        layout=shape.layout,
        devices=today.devices,
        racks=today.racks,
        cables=today.cables,
        cabling=Optics(site, spec.parts, full_size, today),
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
        bought_for_growth=bought_for_growth(spec, today.devices),
        full_size=full_size,
        warnings=(
            *site_warnings(spec, today, tiers, infiniband),
            *cluster_warnings(spec),
            *sheet_warnings(sources.sheets, due),
        ),
        bootstrap_leases=bootstrap_leases(addressing, wiring),
        slurm=plan_slurm(site, today.devices),
        kubernetes=plan_kubernetes(spec, today.devices, space, addressing),
        absent=absent,
        moved_from=moved_from,
        secondary_subnets={second: own for own, second in addressing.secondaries.items()},
    )
