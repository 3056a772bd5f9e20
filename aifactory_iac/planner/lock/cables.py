"""A site's wiring around its lock."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from operator import attrgetter
from typing import NamedTuple

from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Cable, Network, Purpose
from aifactory_iac.plan.moves import Stage
from aifactory_iac.planner.growth import due_devices
from aifactory_iac.planner.lock.access import hold_access
from aifactory_iac.planner.lock.cable_rows import CableRows, as_planned, spare_ports
from aifactory_iac.planner.lock.holding import Holding
from aifactory_iac.planner.lock.mesh import BETWEEN_SWITCHES, Mesh, from_top
from aifactory_iac.planner.lock.new_links import NewLinks
from aifactory_iac.planner.lock.recabling import Recabling, switch_end
from aifactory_iac.planner.lock.stages import Stages
from aifactory_iac.planner.positions import Position, Positions
from aifactory_iac.planner.shape import FabricId, Series, Shape
from aifactory_iac.planner.wiring import Wiring
from aifactory_iac.site.lock import Lock
from aifactory_iac.site.spec import SiteSpec

_ON_DEMAND = (Series.AUX, Series.SHARED_LEAF)
_RAILS_DESIGNED_BY = attrgetter("server", "east_west.planes")
_DESIGNED_BY = {
    Network.NORTH_SOUTH: attrgetter("layout", "oob"),
    Network.STORAGE: attrgetter("storage.fabric", "storage.gbytes_per_node"),
}


class Rewiring(NamedTuple):
    """How far to go, where links between switches are not as the design has them."""

    everywhere: bool = False
    """Otherwise a fabric stays as it is, unless it gains leaves or the site file redesigns it."""
    stages: int | None = None
    """Only the first so many."""
    overlay: bool = False
    """Otherwise rails that are on their way out of the underlay stay at their stage."""
    unshared: bool = False
    """As if the site had never had a tenant."""


class Cabled(NamedTuple):
    wiring: Wiring
    here: set[str]
    """Today's devices."""
    stages: tuple[Stage, ...] = ()
    postponed: int = 0
    between_stages: bool = False
    oob_is_shared: bool = False
    """Whether OOB leaves still hang on north-south, although they may have spines."""


def hold_cables(
    held: Holding,
    shape: Shape,
    positions: Positions,
    wiring: Wiring,
    rows: CableRows,
    rewiring: Rewiring,
) -> Cabled:
    """Raises `NoRoomError`."""
    site = shape.spec.site
    due = due_devices(positions, wiring)
    on_demand = {s.name for s in positions.switches.values() if _is_on_demand(shape.spec, s)}
    locked = on_demand & held.devices.rows.keys()
    rows = as_planned(held, rows, held.lock.site or site)
    if locked <= due and _agree(wiring, rows, due):
        return Cabled(wiring, due)

    held.departs = True
    here = {device.name for device in positions if device.due.is_now} - on_demand
    work = Recabling(held, shape, positions, here)
    for switch in locked:
        work.bring(switch)
    hold_access(work, wiring, rows, due)
    mesh, new_links = Mesh(work, wiring, rows), NewLinks(work, wiring)
    for switch, planned, spare in spare_ports(held, site):
        work.seating.withhold(switch, spare, planned)
    new_links.seat(due)
    mesh.seat()

    links, cabled = _links_today(work, mesh, rewiring)
    by_lower = defaultdict(list)
    for cable in links:
        by_lower[cable.a_device, cable.purpose].append(cable)
    linked = {end for cable in links for end in (cable.a_device, cable.b_device)}
    waiting = {s.name for s in positions.switches.values() if s.role is not Role.LEAF} - linked
    if cabled.postponed or cabled.between_stages:
        here -= waiting | _idle_oob_leaves(work, waiting, on_demand - locked)
    is_shared = any(
        c.purpose is Purpose.FABRIC and work.fabric_of(c.b_device).id.network is not c.network
        for c in links
        if c.network is Network.OOB
    )
    return cabled._replace(wiring=_rewired(work, wiring, mesh, by_lower), oob_is_shared=is_shared)


def _is_on_demand(spec: SiteSpec, switch: Position) -> bool:
    """A group that began on the first one's pair gets each of its own once a link needs it."""
    if switch.fabric and switch.series is Series.LEAF:
        return (switch.fabric.network, spec.pods[switch.pod].compute.number) in spec.built.lodgers
    return switch.series in _ON_DEMAND


def _agree(wiring: Wiring, rows: CableRows, due: set[str]) -> bool:
    """Whether the formula has every locked link of today's devices as it is."""
    if not rows:
        return True
    found = 0
    for c in wiring.cables:
        if (row := rows.get((c.a_device, c.a_port))) and c.a_device in due:
            is_same = row.b_device == c.b_device and row.b_port == c.b_port and row.gbps == c.gbps
            if not is_same or c.b_device not in due:
                return False
            found += 1
    return found == sum(device in due for device, _ in rows)


def _links_today(work: Recabling, mesh: Mesh, rewiring: Rewiring) -> tuple[list[Cable], Cabled]:
    kept = [cable for own in mesh.kept.values() for cable in own]
    settings = work.held.lock.settings
    part = {name: _together(own.fabric) for name, own in work.device.items() if own.fabric}
    standing = set() if rewiring.everywhere else {part[cable.a_device] for cable in mesh.leaving}
    standing -= set(_redesigned(work.held.lock, work.shape.spec))
    linked = {end for c in (*kept, *mesh.leaving) for end in (c.a_device, c.b_device)}
    for leaf in work.positions.switches.values():
        if leaf.role is Role.LEAF and leaf.name in work.here and leaf.name not in linked:
            standing.discard(part[leaf.name])
    postponed = [cable for cable in mesh.leaving if part[cable.a_device] in standing]
    leaving, coming = (
        [cable for cable in cables if part[cable.a_device] not in standing]
        for cables in (mesh.leaving, mesh.coming)
    )
    steps = Stages(work, [*kept, *postponed], leaving, coming)
    stages = tuple(steps.stages[: rewiring.stages])
    is_between = len(stages) < len(steps.stages) or (settings.between_stages and bool(postponed))
    cabled = Cabled(
        Wiring(), work.here, _with_sudden(stages, mesh.percent_left()), len(postponed), is_between
    )
    return steps.after(len(stages)), cabled


def _redesigned(lock: Lock, spec: SiteSpec) -> Iterator[FabricId]:
    """The fabrics that the site file now asks something else of."""
    site, earlier, rows = spec.site, lock.site, {row.number - 1: row for row in lock.groups}
    sections = {group.name: group for group in earlier.groups.values()} if earlier else {}
    for compute in spec.in_service:
        row, rails = rows.get(compute.number), FabricId(Network.EAST_WEST, 0, compute.number)
        before = sections.get(row.name if row else compute.name, compute.settings)
        is_larger = row and 0 < len(row.units) < compute.design_units
        if is_larger or before.architecture != compute.settings.architecture:
            yield from (rails, *map(FabricId, _DESIGNED_BY))
        if _RAILS_DESIGNED_BY(before) != _RAILS_DESIGNED_BY(compute.settings):
            yield rails
    if earlier and earlier.layout != site.layout:
        yield FabricId(Network.EAST_WEST)
    yield from (
        FabricId(n) for n, keys in _DESIGNED_BY.items() if earlier and keys(earlier) != keys(site)
    )


def _with_sudden(stages: tuple[Stage, ...], left: dict[str, int]) -> tuple[Stage, ...]:
    """A link to a switch that goes, or at a speed that goes, cannot wait for a later stage."""
    if not left:
        return stages
    first, *others = stages or [Stage(0, (), {})]
    both = {n: min(percent, first.percent_left.get(n, percent)) for n, percent in left.items()}
    return first._replace(percent_left={**first.percent_left, **both}), *others


def _together(fabric: FabricId) -> FabricId:
    """A group's planes move or stay as one. So do north-south and OOB, which may hang on it."""
    return (
        FabricId(Network.NORTH_SOUTH) if fabric.network is Network.OOB else fabric._replace(plane=0)
    )


def _idle_oob_leaves(work: Recabling, waiting: set[str], new: Collection[str]) -> set[str]:
    """The new ones that only switches which are left out would have needed."""
    idle = {name for name in new if work.fabric_of(name) is work.shape.oob}
    patches = [c for c in work.final.values() if c.b_device in idle and c.a_device not in waiting]
    while needed := {cable.b_device for cable in patches if cable.a_device not in idle} & idle:
        idle -= needed
    return idle


def _rewired(
    work: Recabling,
    wiring: Wiring,
    mesh: Mesh,
    links: Mapping[tuple[str, Purpose], list[Cable]],
) -> Wiring:
    """A link that is not due yet is left out if its port has gone to another."""

    def now(cable: Cable) -> Cable | None:
        if final := work.final.get(cable):
            return final
        is_later = not (cable.a_device in work.here and cable.b_device in work.here)
        is_free = is_later and work.seating.is_kept_for(*switch_end(cable), cable)
        return cable if is_free else None

    def cables() -> Iterator[Cable]:
        done = set()
        for cable in wiring.cables:
            if cable.purpose not in BETWEEN_SWITCHES:
                if own := now(cable):
                    yield own
            elif cable.a_device not in work.here:
                yield from [cable] * mesh.is_still_free(cable)
            elif (key := (cable.a_device, cable.purpose)) not in done:
                done.add(key)
                lower, its = work.device[cable.a_device], links.get(key, [])
                is_proposed = its == mesh.proposed[lower.name]
                yield from (
                    its if is_proposed else sorted(its, key=lambda c: from_top(lower, c.a_port))
                )

    return wiring.replaced(now, list(cables()))
