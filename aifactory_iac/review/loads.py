"""What each rack asks of the building: power, weight and cooling."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import fsum
from typing import NamedTuple

from aifactory_iac.catalog import Chassis
from aifactory_iac.plan import Plan
from aifactory_iac.plan.plan import cached_per_plan


class Load(NamedTuple):
    """Of the equipment, without the rack's frame and the cables."""

    devices: int
    used_u: int
    power_kw: float
    weight_kg: float
    heat_to_air_kw: float
    heat_to_liquid_kw: float


@cached_per_plan
def loads_of(plan: Plan) -> Mapping[str, Load]:
    """By rack, in the plan's order."""
    contents = defaultdict(list)
    for device in plan.devices:
        contents[device.rack].append(device.chassis)
    return {rack.name: _load(contents[rack.name]) for rack in plan.racks}


def total_load(plan: Plan) -> Load:
    return sum_of(loads_of(plan).values())


def sum_of(loads: Iterable[Load]) -> Load:
    devices, used_u, *figures = zip(*loads, strict=True)
    return Load(sum(devices), sum(used_u), *(round(fsum(figure), 2) for figure in figures))


def _load(contents: Sequence[Chassis]) -> Load:
    power = round(fsum(chassis.power_kw for chassis in contents), 2)
    liquid = round(fsum(chassis.power_kw * chassis.heat_to_liquid for chassis in contents), 2)
    return Load(
        devices=len(contents),
        used_u=sum(chassis.height_u for chassis in contents),
        power_kw=power,
        weight_kg=round(fsum(chassis.weight_kg for chassis in contents), 2),
        heat_to_air_kw=round(power - liquid, 2),
        heat_to_liquid_kw=liquid,
    )
