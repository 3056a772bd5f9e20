"""Who sends to whom, over which cables and switches."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from fractions import Fraction
from itertools import islice, product
from operator import attrgetter
from typing import Any, NamedTuple, Self

from aifactory_iac.checks.proofs.links import Links
from aifactory_iac.checks.scope import Scope
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Cable, Device, Network, Purpose
from aifactory_iac.site import ComputeGroup

_DEVICE, _ADAPTER = attrgetter("a_device"), attrgetter("a_device", "rail")
_PORT = attrgetter("a_device", "a_port")
_TO_SWITCH, _FROM_SWITCH = attrgetter("b_device", "gbps"), attrgetter("a_device", "gbps")


class Side(Enum):
    SENDER = auto()
    BYSTANDER = auto()
    """Must reach a receiver, but takes no share of the bandwidth."""
    RECEIVER = auto()


class Alike(NamedTuple):
    """Ends that have the same cables to the same switches."""

    legs: tuple[tuple[str, int], ...]
    """The switch and the speed of each cable."""
    weight: int
    """How many shares of the bandwidth each takes."""
    members: list[Any]


class Ends(NamedTuple):
    """Servers, adapters or ports of one kind."""

    noun: str
    side: Side
    cables: dict[Any, list[Cable]]
    """Those of each end."""
    alike: list[Alike]
    """In the order of `cables`."""
    name: Callable[[Any], str]

    @classmethod
    def of(
        cls,
        noun: str,
        side: Side,
        cables: dict[Any, list[Cable]],
        name: Callable[[Any], str] = str,
        weights: Mapping[Any, int] | None = None,
    ) -> Self:
        """Without `weights`, each takes one share of the bandwidth."""
        uplink, members = Purpose.UPLINK, defaultdict(list)
        for end, own in cables.items():
            leg = _FROM_SWITCH if own and own[0].purpose is uplink else _TO_SWITCH
            members[tuple(map(leg, own)), weights[end] if weights else 1].append(end)
        return cls(noun, side, cables, [Alike(*key, own) for key, own in members.items()], name)

    def between(self, start: int, stop: int) -> Self:
        """Those from one position up to another."""
        cables = dict(islice(self.cables.items(), start, stop))
        position = {end: number for number, end in enumerate(cables)}
        alike = [
            Alike(legs, weight, kept)
            for legs, weight, members in self.alike
            if (kept := [end for end in members if end in position])
        ]
        alike.sort(key=lambda own: position[own.members[0]])
        return self._replace(cables=cables, alike=alike)

    @property
    def gbps(self) -> int:
        """Of all their cables."""
        return sum(gbps * len(members) for legs, _, members in self.alike for _, gbps in legs)


class Traffic(NamedTuple):
    scope: Scope
    switches: Sequence[Device]
    ends: Sequence[Ends]
    """With no receivers among them, the traffic goes to the top tier."""
    gpus: Fraction
    """Behind each share of the bandwidth."""
    single_homed: bool = False
    """Whether each end has one cable by design."""
    rails_of: ComputeGroup | None = None
    """For east-west."""


def every_traffic(links: Links) -> Iterator[Traffic]:
    yield from (east_west(links, compute) for compute in links.with_rails)
    if links.plan.storage.groups:
        yield storage(links)
    yield from (uplink(links), management(links))


def east_west(links: Links, compute: ComputeGroup) -> Traffic:
    adapters = product(links.nodes_of(compute), range(1, compute.rails + 1))
    cables = _by_end(links.rails(compute), _ADAPTER, adapters)
    return Traffic(
        Scope.of(links.plan, Network.EAST_WEST, compute.name),
        links.east_west(compute),
        [Ends.of("GPU adapter", Side.SENDER, cables, lambda end: f"{end[0]} rail {end[1]}")],
        Fraction(compute.shares, compute.rails),
        single_homed=compute.planes == 1,
        rails_of=compute,
    )


def from_nodes(
    links: Links, network: Network, shares: Mapping[ComputeGroup, int] | None = None
) -> Traffic:
    """From the nodes to the top tier, over their ports for north-south or for storage.

    `shares` has the groups that send, and what each node takes. Default: one for each GPU.
    """
    plan = links.plan
    weights: dict[str, int] = {}
    sends_on: dict[str, Network] = {}
    for compute, weight in (shares or {own: own.shares for own in plan.compute_groups}).items():
        names = links.nodes_of(compute)
        has_storage_ports = plan.storage.fabric or compute.server.storage
        weights |= dict.fromkeys(names, weight)
        sends_on |= dict.fromkeys(names, network if has_storage_ports else Network.NORTH_SOUTH)
    cables = (c for c in links.of(Purpose.SERVER) if sends_on.get(c.a_device) is c.network)
    nodes = Ends.of("node", Side.SENDER, _by_end(cables, _DEVICE, weights), weights=weights)
    return Traffic(Scope(network), links.switches(links.carrier(network)), [nodes], Fraction(1))


def storage(links: Links) -> Traffic:
    """To the servers on the storage network, or if there are none, to those on north-south."""
    on_storage = any(group.network is Network.STORAGE for group in links.plan.storage.groups)
    network = Network.STORAGE if on_storage else Network.NORTH_SOUTH
    servers = _by_end(_servers(links, network, Role.STORAGE), _DEVICE)
    support = _by_end(_servers(links, Network.STORAGE, Role.SUPPORT) if on_storage else (), _DEVICE)
    more = (
        Ends.of("storage server", Side.RECEIVER, servers),
        Ends.of("support server", Side.BYSTANDER, support),
    )
    traffic = from_nodes(links, network)
    return traffic._replace(scope=Scope("storage"), ends=[*traffic.ends, *more])


def uplink(links: Links) -> Traffic:
    others = _servers(links, Network.NORTH_SOUTH, Role.SUPPORT, Role.UFM, Role.STORAGE)
    routers = _by_end(links.of(Purpose.UPLINK), attrgetter("b_device"))
    more = (
        Ends.of("customer router", Side.RECEIVER, routers),
        Ends.of("server", Side.BYSTANDER, _by_end(others, _DEVICE)),
    )
    traffic = from_nodes(links, Network.NORTH_SOUTH)
    return traffic._replace(scope=Scope("uplink"), ends=[*traffic.ends, *more])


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
        Ends.of("management port", Side.BYSTANDER, ports, ":".join),
        Ends.of("management port", Side.RECEIVER, admins, ":".join),
    ]
    switches = links.switches(*plan.layout.oob_carriers)
    return Traffic(Scope("management"), switches, ends, Fraction(0), single_homed=True)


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
