"""Size the site and see that its pools and ranges hold it; if not, say what would."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.errors import InputError, dotted
from aifactory_iac.common.networks import Network
from aifactory_iac.plan import PoolUse
from aifactory_iac.planner.addressing.blocks import PoolFullError
from aifactory_iac.planner.addressing.demand import demand_of
from aifactory_iac.planner.addressing.packing import fit_pool
from aifactory_iac.planner.addressing.rails import rail_pools
from aifactory_iac.planner.addressing.space import AddressSpace
from aifactory_iac.planner.shape import DoesNotFitError, Shape
from aifactory_iac.planner.sizing import east_west, size_site
from aifactory_iac.site import ComputeGroup
from aifactory_iac.site.spec import SiteSpec

MAX_GPUS = 300_000
MAX_NODES = 80_000

_WIDEST_POOL = 8


def fit(spec: SiteSpec) -> tuple[Shape, AddressSpace]:
    """Rails leave the part of the pool that they were locked in only if they must."""
    try:
        return _attempt(spec)
    except DoesNotFitError as error:
        pool = spec.site.pools.choice(Network.EAST_WEST.key).prefix
        pools = rail_pools(spec.with_rails, pool)
        held = [compute for compute in spec.with_rails if pools[compute.number] != pool]
        for groups in (*([compute] for compute in reversed(held)), held) if held else ():
            with suppress(DoesNotFitError):
                return _attempt(_with_rail_pool(spec, groups, pool))
        raise _explain(_with_rail_pool(spec, held, pool), error) from None


def _with_rail_pool(
    spec: SiteSpec, groups: Iterable[ComputeGroup], pool: Prefix | None
) -> SiteSpec:
    return spec.with_groups(
        *(replace(c, numbering=c.numbering._replace(rail_pool=pool)) for c in groups)
    )


def pool_use(shape: Shape) -> tuple[PoolUse, ...]:
    return tuple(
        PoolUse(
            network,
            shape.spec.site.pools.choice(network.key).prefix,
            _shortest(shape, network.key, densely=False) or 0,
        )
        for network in shape.spec.networks
    )


def _attempt(spec: SiteSpec) -> tuple[Shape, AddressSpace]:
    nodes = sum(compute.design_slots for compute in spec.groups)
    if nodes > MAX_NODES or sum(c.design_slots * c.server.gpus for c in spec.groups) > MAX_GPUS:
        raise DoesNotFitError(f"the limit is {MAX_GPUS:,} GPUs in {MAX_NODES:,} nodes")
    shape = size_site(spec)
    space, demand = AddressSpace(spec, spec.site.pools), demand_of(shape)
    for network in spec.networks:
        fit_pool(space, shape, demand, network)
    space.numbers.fit(shape, demand, space.rooms)
    return shape, space


def _fails(step: Callable[[], object]) -> bool:
    try:
        step()
    except DoesNotFitError:
        return True
    return False


def _largest_that_fits(spec: SiteSpec, compute: ComputeGroup) -> int:
    """In units, beside the other groups as they are; 0 if none does."""

    def fails(units: int) -> bool:
        return _fails(lambda: _attempt(spec.with_groups(compute.resized(units))))

    def rails_fail(units: int) -> bool:
        return _fails(
            lambda: list(east_west.planes([compute.resized(units)] * bool(compute.planes)))
        )

    def last_good(is_bad: Callable[[int], bool], sizes: range) -> int:
        return sizes.start + (bisect_left(sizes, True, key=is_bad) - 1) * sizes.step

    # East-west alone is quick to size, and most other limits fall at the end of a pod.
    most = min(MAX_NODES, MAX_GPUS // compute.shares) // compute.architecture.nodes_per_unit
    most = last_good(rails_fail, range(1, min(compute.design_units - 1, most) + 1))
    if not most or not fails(most):
        return most
    pod = compute.architecture.units_per_pod
    pods = last_good(fails, range(pod, most, pod))
    if fails(pods + 1):
        return pods
    return last_good(fails, range(pods + 1, min(pods + pod, most)))


def _explain(spec: SiteSpec, error: DoesNotFitError) -> InputError:
    site = spec.site
    compute = error.compute or max(spec.in_service, key=lambda own: own.design_slots)
    largest = _largest_that_fits(spec, compute)
    if isinstance(error, PoolFullError):
        error = _about_the_pool(spec, error.network.key, any_size_fits=bool(largest))
    key, cause, remedy = error.key, error.cause, error.remedy
    if largest:
        nodes = compute.nodes_in(largest * compute.architecture.nodes_per_unit)
        whose = f" of the group {compute.name}" if site.compute else ""
        remedy += f" The largest size{whose} that fits is {_units(largest)} ({nodes} nodes)."
    # A default is on no line of the file, so the line to point at is the size.
    if not key or key[0] not in site.model_fields_set:
        cause = f"{dotted(key)}: {cause}" if key else cause
        cause = f"the site is too large: {cause}" if largest else cause
        key = (
            (*compute.key, "grow_to") if compute.design_units > compute.units else compute.size_key
        )
    usual = "Make the groups smaller." if site.compute else "Check the architecture's figures."
    return site.error(key, cause, remedy.strip() or usual)


def _about_the_pool(spec: SiteSpec, pool: str, *, any_size_fits: bool) -> DoesNotFitError:
    pools, units = spec.site.pools, spec.in_service[0].design_units
    chosen = pools.choice(pool).key
    length = _shortest(size_site(spec), chosen or pool, densely=True)
    need = f"{_units(units)} need{'s' if units == 1 else ''} a /{length}."
    need = f"The {len(spec.in_service)} groups need a /{length}." if spec.site.compute else need
    need = need if length else "No prefix there is wide enough."
    if chosen:
        remedy = f"{need} Widen the pool, or remove the line to use the default."
        if chosen == "site" and spec.built.leaves:
            remedy = (
                f"A wider one is cut anew, which moves every locked address. Set `pools.{pool}`"
            )
            remedy += " to a prefix of its own instead, which moves only that network's."
        return DoesNotFitError(f"{getattr(pools, chosen)} is too small", remedy, ("pools", chosen))
    remedy = f"{need} Set a wider pool{', or have fewer reserved' if pools.reserved else ''}."
    key = () if any_size_fits else ("pools", "reserved")
    return DoesNotFitError(f"the default of pools.{pool} is too small", remedy, key)


def _units(count: int) -> str:
    return f"{count} unit{'' if count == 1 else 's'}"


def _shortest(shape: Shape, key: str, *, densely: bool) -> int | None:
    """The length of the smallest prefix at the place of `pools.<key>` that holds the site."""
    spec, demand, pools = shape.spec, demand_of(shape), shape.spec.site.pools
    if not (densely and spec.site.compute):
        spec = _with_rail_pool(spec, spec.with_rails, None)
    present = pools.site if key == "site" and pools.site else pools.choice(key).prefix
    for length in range(28, _WIDEST_POOL - 1, -1):
        trial = pools.model_copy(update={key: Prefix.around(present.first, length)})
        space = AddressSpace(spec, trial)
        try:
            for network in (n for n in spec.networks if trial.choice(n.key).key == key):
                if densely:
                    fit_pool(space, shape, demand, network)
                else:
                    space.require(network, demand)
        except PoolFullError:
            continue
        return length
    return None
