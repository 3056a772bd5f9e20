"""Everything that Prometheus asks, with the labels that say where it stands."""

from collections.abc import Iterator
from typing import NamedTuple

from aifactory_iac.catalog import Appliance
from aifactory_iac.intent.monitoring.ports import Ports
from aifactory_iac.ipv4 import dotted_quad
from aifactory_iac.plan import Device, Plan

SWITCHES, BMCS, LEAK_DETECTORS = "switches", "bmcs", "leak-detectors"


class Target(NamedTuple):
    job: str
    pod: int
    address: str
    labels: dict[str, str]


def targets(plan: Plan, ports: Ports) -> Iterator[Target]:
    for device in plan.devices:
        if device.is_switch:
            yield _switch(plan, device, ports)
        elif isinstance(device.chassis, Appliance) and device.role != "edge":
            yield from _controllers(plan, device, device.chassis)


def _labels(device: Device) -> dict[str, str]:
    return {"device": device.name, "role": device.role, "rack": device.rack}


def _switch(plan: Plan, switch: Device, ports: Ports) -> Target:
    labels = _labels(switch) | {"network": str(switch.network)}
    if switch.plane:
        labels["plane"] = str(switch.plane)
    if rails := sorted({lane.rail for lane in ports[switch.name] if lane.rail}):
        labels["rail"] = ",".join(map(str, rails))
    address = plan.oob_address(switch.name, switch.own_port)
    return Target(SWITCHES, switch.pod, dotted_quad(address.ip), labels)


def _controllers(plan: Plan, device: Device, appliance: Appliance) -> Iterator[Target]:
    is_wet = appliance.heat_to_liquid > 0 or device.role == "cdu"
    for port, kind in appliance.management.items():
        if kind != "host":
            address = dotted_quad(plan.oob_address(device.name, port).ip)
            labels = _labels(device) | {"port": port}
            yield Target(BMCS, device.pod, address, labels)
            if is_wet and kind == "bmc":
                yield Target(LEAK_DETECTORS, device.pod, address, labels)
