"""Each rack is within its budget, and no two devices share a rack unit."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from aifactory_iac.plan import Device, Plan

_ROUNDING = 1e-6


def within_budget(plan: Plan) -> Iterator[str]:
    budgets = dict(plan.racks)
    contents: dict[str, list[Device]] = defaultdict(list)
    for device in plan.devices:
        contents[device.rack].append(device)
    for rack, devices in contents.items():
        if (budget := budgets.get(rack)) is None:
            yield f"{devices[0].name} is in no rack of the plan"
            continue
        devices.sort(key=lambda device: device.rack_unit)
        for lower, upper in pairwise(devices):
            if _top(lower) >= upper.rack_unit:
                yield f"{lower.name} and {upper.name} share U{upper.rack_unit} of {rack}"
        if devices[0].rack_unit < 1:
            yield f"{devices[0].name} is below the first unit of {rack}"
        for total, limit, unit in (
            (max(map(_top, devices)), budget.height_u, "U"),
            (sum(device.chassis.power_kw for device in devices), budget.power_kw, "kW"),
            (sum(device.chassis.weight_kg for device in devices), budget.weight_kg, "kg"),
        ):
            if total > limit + _ROUNDING:
                yield f"{rack} takes {total:g} {unit}, over its budget of {limit:g}"


def _top(device: Device) -> int:
    return device.rack_unit + device.chassis.height_u - 1
