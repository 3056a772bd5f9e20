"""Everything that Prometheus asks, with the labels that say where it stands."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Device, Plan, Purpose

SWITCHES, BMCS, LEAK_DETECTORS = "switches", "bmcs", "leak-detectors"
NODES, GPUS = "nodes", "gpus"
"""Both jobs ask the targets of the first."""

Labels = tuple[tuple[str, str], ...]
# A plain tuple, since a large site has 100,000 of them.
Target = tuple[tuple[str, ...], Device, str, Labels]
"""The jobs that ask it, its device, its address, and its labels beside the device's own."""


class Lane(NamedTuple):
    """What a link is a part of. A plane or rail that does not apply is 0."""

    network: str
    plane: int
    rail: int


Ports = Mapping[str, Mapping[Lane, list[str]]]
"""By switch, its cabled ports, but for those to management ports."""


def cabled_ports(plan: Plan) -> Ports:
    ports: dict[str, dict[tuple[str, int, int], list[str]]] = {
        switch.name: defaultdict(list) for switch in plan.switches
    }
    uplink, management = Purpose.UPLINK, Purpose.MANAGEMENT
    from_a_switch = {Purpose.FABRIC, Purpose.TRACKING, uplink}
    for network, purpose, a, a_port, b, b_port, _, plane, rail in plan.cables:
        if purpose is management:
            continue
        lane = network, plane, rail
        if purpose in from_a_switch:
            ports[a][lane].append(a_port)
        if purpose is not uplink:
            ports[b][lane].append(b_port)
    return {name: {Lane(*lane): own[lane] for lane in own} for name, own in ports.items()}


def targets(plan: Plan, ports: Ports) -> Iterator[Target]:
    for device in plan.devices:
        if device.network:
            yield _switch(plan, device, ports)
        elif device.role is not Role.EDGE:
            kinds, is_wet = (
                device.management,
                device.chassis.heat_to_liquid > 0 or device.role is Role.CDU,
            )
            for _, port, _, ip, _ in plan.addresses_of[device.name]:
                if port in kinds and kinds[port] != "host":
                    jobs = (BMCS, LEAK_DETECTORS) if is_wet and kinds[port] == "bmc" else (BMCS,)
                    yield jobs, device, dotted_quad(ip), (("port", port),)
                elif port in kinds and device.role is Role.NODE:
                    yield (NODES,), device, dotted_quad(ip), ()


def _switch(plan: Plan, switch: Device, ports: Ports) -> Target:
    rails = sorted({lane.rail for lane in ports[switch.name] if lane.rail})
    labels = {"network": switch.network, "plane": switch.plane, "rail": ",".join(map(str, rails))}
    address = dotted_quad(plan.oob_address(switch.name, switch.own_port).ip)
    return (SWITCHES,), switch, address, tuple((k, str(v)) for k, v in labels.items() if v)
