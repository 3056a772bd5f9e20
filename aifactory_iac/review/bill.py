"""What to buy, and what each rack asks of the building: power, weight and cooling."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from math import ceil, fsum
from typing import NamedTuple

from aifactory_iac.catalog import Chassis
from aifactory_iac.plan import Device, Network, Plan, RackKind
from aifactory_iac.plan.cabling import Part, Use
from aifactory_iac.plan.plan import cached_per_plan

CATEGORIES = ("server", "switch", "equipment", "rack", "transceiver", "fibre", "splitter", "copper")

_RACKS = {
    RackKind.COMPUTE: ("compute", "for GPU nodes"),
    RackKind.INTEGRATED: ("compute", "delivered whole"),
    RackKind.NETWORK: ("network", "for switches and servers"),
}


class Line(NamedTuple):
    category: str
    part: str
    description: str
    quantity: int
    """To order: with the spares."""
    spares: int


@cached_per_plan
def bill_of(plan: Plan) -> tuple[Line, ...]:
    """One line for each category and part."""
    needed: Counter[tuple[str, str]] = Counter()
    descriptions: dict[tuple[str, str], str] = {}
    cabling = ((use.part, count) for use, count in plan.cabling.parts.items())
    for (category, part, description), count in (*_devices(plan), *_racks(plan), *cabling):
        needed[category, part] += count
        descriptions.setdefault((category, part), description)
    percent = plan.site.bill.spares.model_dump()
    lines = []
    for (category, part), count in needed.items():
        # As a float, 7% of 100 would round up to 8.
        spares = ceil(count * Fraction(str(percent.get(category, 0))) / 100)
        lines.append(Line(category, part, descriptions[category, part], count + spares, spares))
    return tuple(sorted(lines, key=lambda line: (CATEGORIES.index(line.category), line.part)))


def uses_of(plan: Plan) -> list[tuple[Use, int]]:
    """The optics and cables by network and by where they go, without spares."""

    def order(counted: tuple[Use, int]) -> tuple[int, int, str, str]:
        network, use, (category, part, _) = counted[0]
        return list(Network).index(network), CATEGORIES.index(category), use, part

    return sorted(plan.cabling.parts.items(), key=order)


def _devices(plan: Plan) -> Iterator[tuple[Part, int]]:
    kinds = [(id(device.chassis), device.role) for device in plan.devices]
    examples = dict(zip(kinds, plan.devices, strict=True))
    for kind, count in Counter(kinds).items():
        device = examples[kind]
        yield Part(_category(device), device.model, device.chassis.description), count


def _category(device: Device) -> str:
    if device.is_switch:
        return "switch"
    return "server" if device.role.is_server else "equipment"


def _racks(plan: Plan) -> Iterator[tuple[Part, int]]:
    for (kind, budget), count in Counter((rack.kind, rack.budget) for rack in plan.racks).items():
        (word, use), size = _RACKS[kind], f"{budget.height_u}U"
        description = (
            f"{size} rack, {use}, up to {budget.power_kw:g} kW and {budget.weight_kg:g} kg"
        )
        yield Part("rack", f"{word}-rack-{size}", description), count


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
