"""How each switch gets its first config, before there is an OOB network to reach it by."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from aifactory_iac.plan import Address, Cable, Network, Plan, Purpose, Subnet, SubnetKind, VrfName
from aifactory_iac.plan.plan import cached_per_plan


class Start(StrEnum):
    FRONT_PANEL = "front-panel"
    """It asks the admin server that is plugged into it."""
    USB = "usb"
    """Its management port leads to a switch that waits for it in turn."""
    RELAY = "relay"
    """It asks through a switch that is up already."""


class Reservation(NamedTuple):
    cable: Cable
    address: Address


def reservations(plan: Plan) -> Iterator[Reservation]:
    """Every management port that asks by DHCP. The admin servers answer, so they cannot."""
    admins = SubnetKind.ADMIN_SERVERS
    for cable in plan.management_cables:
        address = plan.oob_address(cable.a_device, cable.a_port)
        if address.subnet.kind is not admins:
            yield Reservation(cable, address)


def guarded_reservations(plan: Plan, planned: Iterable[Reservation]) -> Iterator[Reservation]:
    """A node that returns to the operator is wiped and installed while its port is still a /30."""
    kind = SubnetKind.TENANT_MANAGEMENT
    for cable, address in planned if plan.guarded.links else ():
        link = plan.guarded.links.get(address.device)
        if link and address.subnet.kind is SubnetKind.NODE_HOSTS:
            subnet = Subnet(Network.OOB, kind, kind.value, VrfName.HOSTS, link, link.first + 1)
            yield Reservation(cable, address._replace(ip=link.first + 2, subnet=subnet))


@cached_per_plan
def starts(plan: Plan) -> dict[str, Start]:
    """The switches that carry OOB, in the order in which they come up."""
    neighbours: dict[str, dict[str, None]] = defaultdict(dict)
    oob, purpose = Network.OOB, Purpose.FABRIC
    fabric = [cable for cable in plan.cables if cable.purpose is purpose]
    carriers = {end for c in fabric if c.network is oob for end in (c.a_device, c.b_device)}
    for cable in (cable for cable in fabric if cable.a_device in carriers):
        a, b = cable.a_device, cable.b_device
        # A pair that has gained spines keeps its OOB leaves, and the later ones are on the spines.
        if cable.network is oob or (b in carriers and plan.device[a].role != plan.device[b].role):
            neighbours[a][b] = neighbours[b][a] = None
    through = plan.managed_through
    first = next(iter(plan.bootstrap_leases.values())).switch
    started, joined = {first: Start.FRONT_PANEL}, {first}
    while len(started) < len(neighbours):
        waiting = [name for name in neighbours if name not in started]
        if asking := [name for name in waiting if through[name] in joined]:
            started |= dict.fromkeys(asking, Start.RELAY)
        else:
            within_reach = (name for name in waiting if not joined.isdisjoint(neighbours[name]))
            # Two leaves that manage each other are the root of a pod's tree.
            started[max(within_reach, key=lambda name: through[through[name]] == name)] = Start.USB
        while linked := [n for n in started.keys() - joined if joined & neighbours[n].keys()]:
            joined.update(linked)
    return started
