"""The ports that have a cable, and so should be up."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from aifactory_iac.plan import Plan, Purpose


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
