"""Who sends to whom, over which cables and switches."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from enum import Enum, auto
from fractions import Fraction
from itertools import product
from operator import attrgetter
from typing import Any, NamedTuple

from aifactory_iac.checks.proofs.links import Links
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Cable, Device, Network, Purpose

_DEVICE, _ADAPTER = attrgetter("a_device"), attrgetter("a_device", "rail")
_PORT = attrgetter("a_device", "a_port")


class Side(Enum):
    SENDER = auto()
    BYSTANDER = auto()
    """Must reach a receiver, but takes no share of the bandwidth."""
    RECEIVER = auto()


class Ends(NamedTuple):
    """Servers, adapters or ports of one kind."""

    noun: str
    side: Side
    cables: dict[Any, list[Cable]]
    """Those of each end."""
    name: Callable[[Any], str] = str


class Traffic(NamedTuple):
    name: str
    switches: Sequence[Device]
    ends: Sequence[Ends]
    """With no receivers among them, the traffic goes to the top tier."""
    gpus: Fraction
    """Downstream each sender."""
    single_homed: bool = False
    """Whether each end has one cable by design."""


def every_traffic(links: Links) -> Iterator[Traffic]:
    if links.compute.planes:
        yield east_west(links)
    if links.plan.storage.groups:
        yield storage(links)
    yield from (uplink(links), management(links))


def east_west(links: Links) -> Traffic:
    compute = links.compute
    adapters = product(links.nodes, range(1, compute.rails + 1))
    cables = _by_end(links.of(Purpose.RAIL), _ADAPTER, adapters)
    ends = Ends("GPU adapter", Side.SENDER, cables, lambda end: f"{end[0]} rail {end[1]}")
    switches = links.switches(links.carrier(Network.EAST_WEST))
    gpus = Fraction(compute.server.gpus, compute.rails)
    return Traffic("east-west", switches, [ends], gpus, single_homed=compute.planes == 1)


def from_nodes(links: Links, network: Network) -> Traffic:
    """From the nodes to the top tier, over their ports for north-south or for storage."""
    cables = _servers(links, network, Role.NODE) or _servers(links, Network.NORTH_SOUTH, Role.NODE)
    nodes = Ends("node", Side.SENDER, _by_end(cables, _DEVICE, links.nodes))
    gpus = Fraction(links.compute.server.gpus)
    return Traffic(network, links.switches(links.carrier(network)), [nodes], gpus)


def storage(links: Links) -> Traffic:
    """To the servers on the storage network, or if there are none, to those on north-south."""
    on_storage = any(group.network is Network.STORAGE for group in links.plan.storage.groups)
    network = Network.STORAGE if on_storage else Network.NORTH_SOUTH
    servers = _by_end(_servers(links, network, Role.STORAGE), _DEVICE)
    support = _by_end(_servers(links, Network.STORAGE, Role.SUPPORT) if on_storage else (), _DEVICE)
    more = (
        Ends("storage server", Side.RECEIVER, servers),
        Ends("support server", Side.BYSTANDER, support),
    )
    traffic = from_nodes(links, network)
    return traffic._replace(name="storage", ends=[*traffic.ends, *more])


def uplink(links: Links) -> Traffic:
    others = _servers(links, Network.NORTH_SOUTH, Role.SUPPORT, Role.UFM, Role.STORAGE)
    routers = _by_end(links.of(Purpose.UPLINK), attrgetter("b_device"))
    more = (
        Ends("customer router", Side.RECEIVER, routers),
        Ends("server", Side.BYSTANDER, _by_end(others, _DEVICE)),
    )
    traffic = from_nodes(links, Network.NORTH_SOUTH)
    return traffic._replace(name="uplink", ends=[*traffic.ends, *more])


def management(links: Links) -> Traffic:
    """From every management port to an admin server."""
    plan = links.plan
    shut = sorted(_PORT(cable) for cable in links.shut if cable.purpose is Purpose.MANAGEMENT)
    ports = _by_end(links.of(Purpose.MANAGEMENT), _PORT, shut)
    admins = {
        (device.name, port): ports.pop((device.name, port), [])
        for device in plan.admin_servers
        for port, kind in device.management.items()
        if kind == "host"
    }
    ends = [
        Ends("management port", Side.BYSTANDER, ports, ":".join),
        Ends("management port", Side.RECEIVER, admins, ":".join),
    ]
    switches = links.switches(*plan.layout.oob_carriers)
    return Traffic("management", switches, ends, Fraction(0), single_homed=True)


def _servers(links: Links, network: Network, *roles: Role) -> list[Cable]:
    device = links.plan.device
    cables = links.of(Purpose.SERVER)
    return [c for c in cables if c.network is network and device[c.a_device].role in roles]


def _by_end(
    cables: Iterable[Cable], end_of: Callable[[Cable], Hashable], expected: Iterable[Hashable] = ()
) -> dict[Any, list[Cable]]:
    """An `expected` end is there even if it has no cable left."""
    ends: dict[Hashable, list[Cable]] = defaultdict(list, {end: [] for end in expected})
    for cable in cables:
        ends[end_of(cable)].append(cable)
    return ends
