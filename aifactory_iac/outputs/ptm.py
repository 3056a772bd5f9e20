"""`topology.dot`, against which Cumulus Linux's `ptmd` checks its LLDP neighbours."""

from collections.abc import Iterable

from aifactory_iac.plan import Cable, Plan, Purpose

FILE = "topology.dot"

# A server's lldpd sends its MAC as the port's id, and the port's name as its description.
_BY_DESCRIPTION = ' [LLDP="match_type=portdescr"]'


def topology_dot(plan: Plan, cables: Iterable[Cable]) -> str:
    lines = (
        f'  "{c.a_device}":"{c.a_port}" -- "{c.b_device}":"{c.b_port}"'
        + ("" if c.a_device in plan.routers else _BY_DESCRIPTION)
        for c in cables
        if is_checked(plan, c)
    )
    return "\n".join(["graph G {", '  hostnametype="hostname"', *lines, "}\n"])


def is_checked(plan: Plan, cable: Cable) -> bool:
    """Controllers, rack parts and the customer's routers do not say their planned names."""
    if cable.b_device not in plan.routers:
        return False
    device = plan.device[cable.a_device]
    is_own_port = cable.purpose is not Purpose.MANAGEMENT or cable.a_port == device.own_port
    return device.name in plan.routers or (device.role.is_server and is_own_port)
