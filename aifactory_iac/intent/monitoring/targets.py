"""Everything that Prometheus asks, with the labels that say where it stands."""

from collections.abc import Iterator

from aifactory_iac.catalog import Appliance
from aifactory_iac.intent.monitoring.ports import Ports
from aifactory_iac.ipv4 import dotted_quad
from aifactory_iac.plan import Device, Plan

SWITCHES, BMCS, LEAK_DETECTORS = "switches", "bmcs", "leak-detectors"
NODES, GPUS = "nodes", "gpus"
"""Both jobs ask the targets of the first."""

Labels = tuple[tuple[str, str], ...]
# A plain tuple, since a large site has 100,000 of them.
Target = tuple[tuple[str, ...], Device, str, Labels]
"""The jobs that ask it, its device, its address, and its labels beside the device's own."""


def targets(plan: Plan, ports: Ports) -> Iterator[Target]:
    for device in plan.devices:
        if device.network:
            yield _switch(plan, device, ports)
        elif isinstance(chassis := device.chassis, Appliance) and device.role != "edge":
            kinds, is_wet = chassis.management, chassis.heat_to_liquid > 0 or device.role == "cdu"
            for _, port, _, ip, _ in plan.addresses_of[device.name]:
                if port in kinds and kinds[port] != "host":
                    jobs = (BMCS, LEAK_DETECTORS) if is_wet and kinds[port] == "bmc" else (BMCS,)
                    yield jobs, device, dotted_quad(ip), (("port", port),)
                elif port in kinds and device.role == "node":
                    yield (NODES,), device, dotted_quad(ip), ()


def _switch(plan: Plan, switch: Device, ports: Ports) -> Target:
    rails = sorted({lane.rail for lane in ports[switch.name] if lane.rail})
    labels = {"network": switch.network, "plane": switch.plane, "rail": ",".join(map(str, rails))}
    address = dotted_quad(plan.oob_address(switch.name, switch.own_port).ip)
    return (SWITCHES,), switch, address, tuple((k, str(v)) for k, v in labels.items() if v)
