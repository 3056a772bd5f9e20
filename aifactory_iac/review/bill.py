"""The bill of materials: everything that the plan takes, by part."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from math import ceil
from typing import NamedTuple

from aifactory_iac.plan import Device, Network, Plan
from aifactory_iac.plan.plan import cached_per_plan
from aifactory_iac.planner.optics import Part, Use, parts_of

CATEGORIES = ("server", "switch", "equipment", "rack", "transceiver", "fibre", "splitter", "copper")
_SERVERS = ("node", "support", "storage", "ufm")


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
    cabling = ((use.part, count) for use, count in parts_of(plan).items())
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

    return sorted(parts_of(plan).items(), key=order)


def _devices(plan: Plan) -> Iterator[tuple[Part, int]]:
    kinds = [(id(device.chassis), device.role) for device in plan.devices]
    examples = dict(zip(kinds, plan.devices, strict=True))
    for kind, count in Counter(kinds).items():
        device = examples[kind]
        yield Part(_category(device), device.model, device.chassis.description), count


def _category(device: Device) -> str:
    if device.is_switch:
        return "switch"
    return "server" if device.role in _SERVERS else "equipment"


def _racks(plan: Plan) -> Iterator[tuple[Part, int]]:
    blueprint = plan.blueprint
    compute = sum(rack.budget is blueprint.compute_rack for rack in plan.racks)
    whole = blueprint.architecture.integrated_rack
    for kind, purpose, budget, count in (
        (
            "compute",
            "delivered whole" if whole else "for GPU nodes",
            blueprint.compute_rack,
            compute,
        ),
        ("network", "for switches and servers", blueprint.network_rack, len(plan.racks) - compute),
    ):
        size = f"{budget.height_u}U"
        description = (
            f"{size} rack, {purpose}, up to {budget.power_kw:g} kW and {budget.weight_kg:g} kg"
        )
        yield Part("rack", f"{kind}-rack-{size}", description), count
