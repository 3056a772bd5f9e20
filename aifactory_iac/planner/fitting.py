"""Size the site and see that its pools and ranges hold it; if not, say what would."""

from bisect import bisect_left
from collections.abc import Callable
from functools import partial

from aifactory_iac.errors import InputError
from aifactory_iac.ipv4 import Prefix
from aifactory_iac.plan import PoolUse
from aifactory_iac.planner.addressing.demand import Demand, demand_of
from aifactory_iac.planner.addressing.space import AddressSpace, PoolFullError
from aifactory_iac.planner.shape import DoesNotFitError, Shape
from aifactory_iac.planner.sizing import east_west, size_site
from aifactory_iac.site import Blueprint

MAX_GPUS = 300_000
MAX_NODES = 80_000

_WIDEST_POOL = 8


def fit(blueprint: Blueprint) -> tuple[Shape, AddressSpace]:
    try:
        return _attempt(blueprint, blueprint.design_units)
    except DoesNotFitError as error:
        raise _explain(blueprint, error) from None


def pool_use(shape: Shape) -> tuple[PoolUse, ...]:
    blueprint, demand = shape.blueprint, demand_of(shape)
    return tuple(
        PoolUse(
            network,
            blueprint.site.pools.choice(network.key).prefix,
            _shortest(blueprint, demand, network.key) or 0,
        )
        for network in demand.networks
    )


def _most_units(blueprint: Blueprint) -> int:
    nodes = min(MAX_NODES, MAX_GPUS // blueprint.server.gpus)
    return nodes // blueprint.architecture.nodes_per_unit


def _attempt(blueprint: Blueprint, units: int) -> tuple[Shape, AddressSpace]:
    if units > _most_units(blueprint):
        raise DoesNotFitError(f"the limit is {MAX_GPUS:,} GPUs in {MAX_NODES:,} nodes")
    shape = size_site(blueprint, units)
    space = AddressSpace(blueprint, blueprint.site.pools)
    demand = demand_of(shape)
    for network in demand.networks:
        space.require(network, demand)
    space.numbers.require(demand)
    return shape, space


def _fails(step: Callable[[Blueprint, int], object], blueprint: Blueprint, units: int) -> bool:
    try:
        step(blueprint, units)
    except DoesNotFitError:
        return True
    return False


def _explain(blueprint: Blueprint, error: DoesNotFitError) -> InputError:
    site, units = blueprint.site, blueprint.design_units
    sizes = range(1, min(units - 1, _most_units(blueprint)) + 1)
    # East-west alone is quick to size, and is most often what runs out.
    sizes = sizes[: bisect_left(sizes, True, key=partial(_fails, east_west.planes, blueprint))]
    largest = len(sizes)
    if sizes and _fails(_attempt, blueprint, largest):
        largest = bisect_left(sizes, True, key=partial(_fails, _attempt, blueprint))
    nodes = blueprint.nodes_in(largest * blueprint.architecture.nodes_per_unit)
    fits = f"The largest size that fits is {_units(largest)} ({nodes} nodes)." if largest else ""

    key, cause, remedy = error.key, error.cause, error.remedy
    if isinstance(error, PoolFullError):
        chosen = site.pools.choice(error.network.key).key
        name = chosen or error.network.key
        length = _shortest(blueprint, demand_of(size_site(blueprint, units)), name)
        need = f"{_units(units)} need{'s' if units == 1 else ''}"
        remedy = f"{need} a /{length}. " if length else "Its reserved ranges leave no room. "
        if chosen:
            key, cause = ("pools", chosen), f"{getattr(site.pools, chosen)} is too small"
            remedy += "Widen the pool, or remove the line to use the default."
        else:
            key = () if largest else ("pools", "reserved")
            cause = f"the default of pools.{name} is too small"
            remedy += (
                f"Set a wider pool{', or have fewer reserved' if site.pools.reserved else ''}."
            )
    if not key:
        key = ("grow_to",) if units > blueprint.units else site.size_key
        cause = f"the site is too large: {cause}" if largest else cause
    return site.error(key, cause, f"{remedy} {fits}".strip() or "Check the architecture's figures.")


def _units(count: int) -> str:
    return f"{count} unit{'' if count == 1 else 's'}"


def _shortest(blueprint: Blueprint, demand: Demand, key: str) -> int | None:
    """The length of the smallest prefix at the place of `pools.<key>` that holds the site."""
    pools = blueprint.site.pools
    present = pools.site if key == "site" and pools.site else pools.choice(key).prefix
    for length in range(28, _WIDEST_POOL - 1, -1):
        trial = pools.model_copy(update={key: Prefix.around(present.first, length)})
        space = AddressSpace(blueprint, trial)
        try:
            for network in demand.networks:
                if trial.choice(network.key).key == key:
                    space.require(network, demand)
        except PoolFullError:
            continue
        return length
    return None
