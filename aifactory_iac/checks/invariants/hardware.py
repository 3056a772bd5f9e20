"""Cables end on free ports of their speed, and racks hold what is in them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.catalog.ports import FrontPort
from aifactory_iac.plan import Device, Plan
from aifactory_iac.plan.plan import cached_per_plan

Ends = list[tuple[str, int]]
"""A device's cabled ports, each with its cable's speed."""
_ROUNDING = 1e-6


def devices_known(plan: Plan) -> Iterator[str]:
    names = Counter(device.name for device in plan.devices)
    yield from (f"{count} devices are called {name}" for name, count in names.items() if count > 1)
    for name, cables in plan.cables_of.items():
        if cables and name not in names:
            yield f"cable {cables[0].label} ends on {name}, which is no device"


def used_once_and_on_the_hardware(plan: Plan) -> Iterator[str]:
    return _for_each_device(plan, _port_problems)


def speeds_match(plan: Plan) -> Iterator[str]:
    return _for_each_device(plan, _speed_problems)


def _for_each_device(
    plan: Plan, problems: Callable[[Device, Ends], Iterable[str]]
) -> Iterator[str]:
    for ends, alike in _patterns(plan):
        for problem in problems(alike[0], ends):
            yield from (f"{device.name} {problem}" for device in alike)


@cached_per_plan
def _patterns(plan: Plan) -> list[tuple[Ends, list[Device]]]:
    """Most devices are cabled like many others, so each pattern is examined once."""
    alike = defaultdict(list)
    for device in plan.devices:
        name, cables = device.name, plan.cables_of[device.name]
        ports = tuple([c.a_port if c.a_device == name else c.b_port for c in cables])
        speeds = tuple([cable.gbps for cable in cables])
        alike[id(device.chassis), id(device.ports), ports, speeds].append(device)
    return [
        (list(zip(ports, speeds, strict=True)), devices)
        for (_, _, ports, speeds), devices in alike.items()
    ]


def _place(device: Device, port: str) -> FrontPort | None:
    model = device.chassis
    return model.front_port(port) if isinstance(model, SwitchModel) else None


def _port_problems(device: Device, ends: Ends) -> Iterator[str]:
    counts = Counter(port for port, _ in ends)
    yield from (f"{port} has {count} cables" for port, count in counts.items() if count > 1)
    model = device.chassis
    panel = {port: gbps for port, gbps in ends if port not in device.ports}
    cages = {place.cage for port in panel if (place := _place(device, port))}
    for port, gbps in panel.items():
        place = _place(device, port)
        run = model.run_of(place.cage) if place and isinstance(model, SwitchModel) else None
        if place is None or run is None or (place.lane or 0) >= max(run.splits.values()):
            yield f"{port} is not a port of the {device.model}"
        elif gbps in run.splits and run.span(gbps) == 2:
            if place.cage % 2 == 0:
                yield f"{port} needs a split that works on odd cages only"
            elif place.cage + 1 in cages:
                yield f"{port} needs a split that disables swp{place.cage + 1}, which is cabled"


def _speed_problems(device: Device, ends: Ends) -> Iterator[str]:
    model = device.chassis
    cage_speeds: dict[int, int] = {}
    for port, gbps in ends:
        if port in device.ports:
            if device.ports[port].gbps != gbps:
                yield f"{port} runs at {device.ports[port].gbps}G, and its link at {gbps}G"
        elif (place := _place(device, port)) and isinstance(model, SwitchModel):
            run = model.run_of(place.cage)
            split = run.splits.get(gbps, 0) if run else 0
            if run and port not in model.port_names(place.cage, split):
                yield f"{port} cannot run at its link's {gbps}G"
            elif cage_speeds.setdefault(place.cage, gbps) != gbps:
                yield f"{port} has a {gbps}G link in a cage split for {cage_speeds[place.cage]}G"


def within_budget(plan: Plan) -> Iterator[str]:
    budgets = {rack.name: rack.budget for rack in plan.racks}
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
