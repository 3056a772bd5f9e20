"""Size the site and see that its pools and ranges hold it; if not, say what would."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.errors import InputError, dotted
from aifactory_iac.plan import PoolUse
from aifactory_iac.planner.addressing.demand import demand_of
from aifactory_iac.planner.addressing.packing import fit_pool
from aifactory_iac.planner.addressing.space import AddressSpace, PoolFullError
from aifactory_iac.planner.shape import DoesNotFitError, Shape
from aifactory_iac.planner.sizing import east_west, size_site
from aifactory_iac.site.spec import SiteSpec

MAX_GPUS = 300_000
MAX_NODES = 80_000

_WIDEST_POOL = 8


def fit(spec: SiteSpec) -> tuple[Shape, AddressSpace]:
    try:
        return _attempt(spec, spec.compute.design_units)
    except DoesNotFitError as error:
        if spec.rail_pool:
            return fit(replace(spec, rail_pool=None))
        raise _explain(spec, error) from None


def pool_use(shape: Shape) -> tuple[PoolUse, ...]:
    spec, demand = shape.spec, demand_of(shape)
    return tuple(
        PoolUse(
            network,
            spec.site.pools.choice(network.key).prefix,
            _shortest(shape, network.key, densely=False) or 0,
        )
        for network in demand.networks
    )


def _most_units(spec: SiteSpec) -> int:
    nodes = min(MAX_NODES, MAX_GPUS // spec.compute.server.gpus)
    return nodes // spec.compute.architecture.nodes_per_unit


def _attempt(spec: SiteSpec, units: int) -> tuple[Shape, AddressSpace]:
    if units > _most_units(spec):
        raise DoesNotFitError(f"the limit is {MAX_GPUS:,} GPUs in {MAX_NODES:,} nodes")
    shape = size_site(spec, units)
    held = {"east_west": spec.rail_pool} if spec.rail_pool else {}
    space = AddressSpace(spec, spec.site.pools.model_copy(update=held))
    demand = demand_of(shape)
    for network in demand.networks:
        fit_pool(space, shape, demand, network)
    space.numbers.fit(shape, demand, space.room)
    return shape, space


def _fails(step: Callable[[SiteSpec, int], object], spec: SiteSpec, units: int) -> bool:
    try:
        step(spec, units)
    except DoesNotFitError:
        return True
    return False


def _largest_that_fits(spec: SiteSpec) -> int:
    """In units; 0 if none does."""

    def last_good(step: Callable[[SiteSpec, int], object], sizes: range) -> int:
        good = bisect_left(sizes, True, key=partial(_fails, step, spec))
        return sizes.start + (good - 1) * sizes.step

    # East-west alone is quick to size, and most other limits fall at the end of a pod.
    most = min(spec.compute.design_units - 1, _most_units(spec))
    most = last_good(east_west.planes, range(1, most + 1))
    if not most or not _fails(_attempt, spec, most):
        return most
    pod = spec.compute.architecture.units_per_pod
    pods = last_good(_attempt, range(pod, most, pod))
    if _fails(_attempt, spec, pods + 1):
        return pods
    return last_good(_attempt, range(pods + 1, min(pods + pod, most)))


def _explain(spec: SiteSpec, error: DoesNotFitError) -> InputError:
    site, largest = spec.site, _largest_that_fits(spec)
    if isinstance(error, PoolFullError):
        error = _about_the_pool(spec, error.network.key, any_size_fits=bool(largest))
    key, cause, remedy = error.key, error.cause, error.remedy
    if largest:
        nodes = spec.compute.nodes_in(largest * spec.compute.architecture.nodes_per_unit)
        remedy += f" The largest size that fits is {_units(largest)} ({nodes} nodes)."
    # A default is on no line of the file, so the line to point at is the size.
    if not key or key[0] not in site.model_fields_set:
        cause = f"{dotted(key)}: {cause}" if key else cause
        cause = f"the site is too large: {cause}" if largest else cause
        key = ("grow_to",) if spec.compute.design_units > spec.compute.units else site.size_key
    return site.error(key, cause, remedy.strip() or "Check the architecture's figures.")


def _about_the_pool(spec: SiteSpec, pool: str, *, any_size_fits: bool) -> DoesNotFitError:
    pools, units = spec.site.pools, spec.compute.design_units
    chosen = pools.choice(pool).key
    length = _shortest(size_site(spec, units), chosen or pool, densely=True)
    need = f"{_units(units)} need{'s' if units == 1 else ''} a /{length}."
    need = need if length else "No prefix there is wide enough."
    if chosen:
        remedy = f"{need} Widen the pool, or remove the line to use the default."
        return DoesNotFitError(f"{getattr(pools, chosen)} is too small", remedy, ("pools", chosen))
    remedy = f"{need} Set a wider pool{', or have fewer reserved' if pools.reserved else ''}."
    key = () if any_size_fits else ("pools", "reserved")
    return DoesNotFitError(f"the default of pools.{pool} is too small", remedy, key)


def _units(count: int) -> str:
    return f"{count} unit{'' if count == 1 else 's'}"


def _shortest(shape: Shape, key: str, *, densely: bool) -> int | None:
    """The length of the smallest prefix at the place of `pools.<key>` that holds the site."""
    spec, demand, pools = shape.spec, demand_of(shape), shape.spec.site.pools
    present = pools.site if key == "site" and pools.site else pools.choice(key).prefix
    for length in range(28, _WIDEST_POOL - 1, -1):
        trial = pools.model_copy(update={key: Prefix.around(present.first, length)})
        space = AddressSpace(spec, trial)
        try:
            for network in (n for n in demand.networks if trial.choice(n.key).key == key):
                if densely:
                    fit_pool(space, shape, demand, network)
                else:
                    space.require(network, demand)
        except PoolFullError:
            continue
        return length
    return None
