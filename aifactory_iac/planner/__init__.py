"""From a site and its lock to a Plan, one step after the other."""

from functools import partial

from aifactory_iac.common.progress import Progress, unobserved
from aifactory_iac.plan import FullSize, Plan, SubnetKind, Today
from aifactory_iac.plan.moves import OverlayStage
from aifactory_iac.planner.addressing import Addressing, assign_addresses
from aifactory_iac.planner.addressing.management import bootstrap_leases, oob_next_hop
from aifactory_iac.planner.capacity import pool_use
from aifactory_iac.planner.floor import lay_out
from aifactory_iac.planner.forwarding_tables import tier_loads
from aifactory_iac.planner.growth import (
    absent_nodes,
    bought_for_growth,
    keep_what_is_due,
    of_those_present,
    with_their_absent,
    with_those_present,
    without,
)
from aifactory_iac.planner.identities import Finder, identify, sheet_warnings
from aifactory_iac.planner.infiniband import infiniband_fabrics
from aifactory_iac.planner.lock.addressing import hold_addresses
from aifactory_iac.planner.lock.cables import Rewiring
from aifactory_iac.planner.lock.floor import hold_floor
from aifactory_iac.planner.lock.layout import is_as_drafted
from aifactory_iac.planner.lock.moves import Moves
from aifactory_iac.planner.lock.overlay import hold_overlay
from aifactory_iac.planner.lock.placing import wire_around
from aifactory_iac.planner.lock.racks import hold_racks
from aifactory_iac.planner.lock.state import group_rows, lock_state, require_no_moves, settings_of
from aifactory_iac.planner.lock.tenants import LockedTenants
from aifactory_iac.planner.optics import Optics
from aifactory_iac.planner.racks import Racking, racked
from aifactory_iac.planner.routing import route
from aifactory_iac.planner.schedulers import cluster_warnings, plan_kubernetes, plan_slurm
from aifactory_iac.planner.tenant_clusters import tenant_warnings, with_clusters
from aifactory_iac.planner.tenants import share_out
from aifactory_iac.planner.tenants.subnets import secondaries
from aifactory_iac.planner.tenants.uplinks import uplink_warnings
from aifactory_iac.planner.warnings import dense_numbering, site_warnings
from aifactory_iac.planner.wiring.spare_ports import move_links
from aifactory_iac.readers.ibnetdiscover import Discovered
from aifactory_iac.site import Site
from aifactory_iac.site.lock import Lock, lock_of
from aifactory_iac.site.resolving import resolve
from aifactory_iac.site.sources import Sources, read_discovered
from aifactory_iac.site.spec import SiteSpec

__all__ = [
    "count_switches",
    "plan_next",
    "plan_site",
    "plan_with_moves",
    "require_no_moves",
]


def plan_site(site: Site, *, progress: Progress = unobserved) -> Plan:
    """Plan a site around its lock, if it has one.

    Raises `InputError` if it cannot be built as written, or only by moving something locked.
    """
    progress("reading the lock", 0)
    plan = plan_with_moves(site, lock_of(site), progress=progress)
    require_no_moves(plan)
    return plan


def plan_with_moves(
    site: Site,
    lock: Lock,
    *,
    stages: int | None = None,
    is_earlier: bool = False,
    progress: Progress = unobserved,
) -> Plan:
    """The plan once the moves that the site file needs are made, or their first `stages`.

    A site that `is_earlier` than its sheets may lack some of their devices.
    """
    spec = resolve(site, lock)
    sources = Sources(spec, may_name_others=is_earlier)
    return plan_spec(spec, sources, read_discovered(site), progress, lock, Rewiring(stages=stages))


def plan_next(
    site: Site, lock: Lock, *, stages: int | None = None, progress: Progress = unobserved
) -> Plan:
    """The same; or if the site file needs none, once the moves that could wait are made."""
    plan = plan_with_moves(site, lock, stages=stages, progress=progress)
    state, sources = plan.lock, plan.sources
    if state.moves or not (state.postponed or state.overlay.is_under_way):
        return plan
    everywhere = state.settings.between_stages or not state.overlay.is_under_way
    rewiring = Rewiring(everywhere, stages, overlay=True)
    return plan_spec(resolve(site, lock), sources, read_discovered(site), progress, lock, rewiring)


def count_switches(site: Site) -> int:
    """Those of its draft, in a third of the time that the plan takes."""
    wired = wire_around(resolve(site), Lock(), Rewiring())
    return sum(switch.name in wired.cabled.here for switch in wired.positions.switches.values())


def plan_spec(
    spec: SiteSpec,
    sources: Sources,
    discovered: Discovered,
    progress: Progress,
    lock: Lock,
    rewiring: Rewiring,
) -> Plan:
    """It reads no file.

    The site is planned whole at the size of `grow_to`, and what is not due yet is then left out.
    That is why growth only ever adds rows. Each step's proposal is then held to the lock.
    """
    site, draft = spec.site, spec
    progress("wiring", 0.1)
    shape, space, namer, positions, cabled, cable_rows = wire_around(spec, lock, rewiring)
    spec, held, here = shape.spec, namer.held, cabled.here
    wiring, moved_from = move_links(site, positions, cabled.wiring)
    progress("racking", 0.35)
    fillings = hold_racks(held, Racking(shape, positions, namer), here)
    devices, racks = racked(positions, fillings, (link.cable for link in wiring.uplinks))
    full_size = FullSize(devices, wiring.cables, hold_floor(held, site, lay_out(site, racks)))
    progress("addressing", 0.45)

    def numbered() -> tuple[Addressing, Today]:
        book = assign_addresses(shape, positions, wiring, space)
        return book, keep_what_is_due(here, full_size, book)

    locked = LockedTenants(held)
    addressing, due = hold_addresses(held, locked.operators_rows, shape, space, numbered)
    overlay, unshared = hold_overlay(held, locked.all_rows, due, rewiring), due
    tenants, due, guarded = share_out(
        held, locked, overlay.stage, shape, positions, wiring, space, full_size, due
    )
    handovers = () if rewiring.unshared else tuple(locked.handovers(due.devices, tenants))
    alone = draft, sources, discovered, unobserved, lock, rewiring._replace(unshared=True)
    absent = absent_nodes(site, due)
    today, tenants = without(absent, due), with_those_present(tenants, absent)
    progress("routing", 0.8)
    next_hop = oob_next_hop(held, addressing)
    routers = route(
        held, shape, positions, wiring, space, addressing, due, today, next_hop, tenants
    )
    tenants = tuple(with_clusters(spec, tenants, today))
    if overlay.stage is OverlayStage.BESIDE:
        # The switches route as they will, before their ports follow.
        due, today = unshared, without(absent, unshared)
    slurm = plan_slurm(held, spec, today.devices)
    kubernetes = plan_kubernetes(held, spec, today.devices, space, addressing)
    settings = settings_of(cabled, today, next_hop, slurm, kubernetes, overlay)
    held.departs |= not is_as_drafted(shape, draft)
    moves = (
        Moves(held, due, routers, [*overlay.moves(), *locked.moves(handovers, tenants)]).find(
            spec, cable_rows, locked.all_rows, settings
        )
        if lock.folder
        else ()
    )
    state = lock_state(held, cabled, moves, handovers, settings, group_rows(shape, space), overlay)
    finder = Finder(due, state)
    entries = (
        filter(finder.knows, sources.sheets.entries)
        if sources.may_name_others
        else sources.sheets.entries
    )
    identities = of_those_present(identify(entries, finder), absent)
    # Tenants that wait for the rails' stages have no partitions yet.
    as_shared = site if tenants else site.model_copy(update={"tenants": ()})
    infiniband = infiniband_fabrics(
        as_shared, today, discovered.renamed(state.former_names), identities.guids
    )
    layout = shape.layout._replace(oob_spines=shape.layout.oob_spines and not cabled.oob_is_shared)
    tiers = tier_loads(layout, today, routers, infiniband)
    groups = with_their_absent(spec, absent, due)
    return Plan(
        site=site,
        slug=spec.slug,
        sources=sources,
        lock=state,
        compute_groups=groups,
        design=spec.design,
        storage=spec.storage,
        bandwidth=spec.bandwidth,
        layout=layout,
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
        reserved=spec.reserved,
        rails={
            own.name: space.rail_spaces[own.number].rails if own.planes else () for own in groups
        },
        services=addressing.services(site.services),
        bought_for_growth=bought_for_growth(spec, today.devices),
        full_size=full_size,
        with_absent=due,
        warnings=(
            *site_warnings(shape, groups, today, tiers, infiniband),
            *cluster_warnings(spec),
            *tenant_warnings(spec, tenants),
            *uplink_warnings(tenants),
            *(() if sources.may_name_others else sheet_warnings(sources.sheets, finder)),
        ),
        numbered_densely=dense_numbering(site, space),
        bootstrap_leases=bootstrap_leases(site, addressing, wiring, next_hop),
        tenants=tenants,
        unshared=partial(plan_spec, *alone) if overlay.stage else None,
        guarded=guarded,
        slurm=slurm,
        kubernetes=kubernetes,
        absent=absent,
        moved_from=moved_from,
        secondary_subnets={second: own for own, second in addressing.secondaries.items()}
        | secondaries(s for s in today.subnets if s.kind is SubnetKind.TENANT_NODES),
    )
