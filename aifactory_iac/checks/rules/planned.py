"""A config against the plan: its cables, next hops, addresses and AS number."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from aifactory_iac.catalog import Cages
from aifactory_iac.catalog.ports import front_port
from aifactory_iac.checks.results import NvuePath, Violation
from aifactory_iac.checks.rules import routing
from aifactory_iac.checks.rules.config import Config, Link, link_paths, listed, number
from aifactory_iac.common.addresses import Prefix, dotted_quad, parse_network
from aifactory_iac.common.networks import Role
from aifactory_iac.common.trees import at
from aifactory_iac.plan import Plan, Purpose


def cabled_ports(plan: Plan, config: Config) -> Iterator[Violation]:
    links, right = config.links, set()
    for cable in plan.cables_of[config.switch]:
        port = cable.a_port if cable.a_device == config.switch else cable.b_port
        link = links.get(port)
        if port not in config.interfaces:
            message = f"{port} is cabled, but removed from the config. Keep it, and set it down."
            yield config.violation("cabled-port", port, message, ("interface", port))
        elif (kind := (link, cable.gbps)) in right or not (place := front_port(port)):
            continue
        elif link is None or not _fits(link, config.runs.get(place.cage), cable.gbps):
            cage = f"swp{place.cage}"
            message = f"{port} is cabled, but {cage} is split another way. Keep its breakout."
            yield config.violation("cabled-port", port, message, *link_paths({}, port, "lanes"))
        elif link.speed not in ("auto", f"{cable.gbps}G"):
            message = (
                f"{port} is set to {link.speed}, and its link is {cable.gbps}G. Remove the speed."
            )
            yield config.violation("cabled-port", port, message, *link_paths({}, port, "speed"))
        else:
            right.add(kind)


def _fits(link: Link, run: Cages | None, gbps: int) -> bool:
    """Another split moves a port to other lanes, even where its name and speed stay."""
    too_narrow = link.speed == "auto" and 0 < link.gbps < gbps
    return run is not None and link.split == run.splits.get(gbps) and not too_narrow


def next_hops(plan: Plan, config: Config) -> Iterator[Violation]:
    adaptive = set(routing.adaptive_ports(config))
    groups = _next_hop_groups(plan, config)
    yield from routing.ecmp_width(config, "default", max(map(len, groups), default=0))
    # Each customer router is a way out.
    for vrf in at(config.tree, "vrf"):
        if vrf != "default":
            yield from routing.ecmp_width(config, vrf, len(routing.neighbours(config, vrf)))
    for ports in groups:
        if not adaptive.isdisjoint(ports) and not adaptive.issuperset(ports):
            on = [port for port in ports if port in adaptive]
            off = [port for port in ports if port not in adaptive]
            message = (
                f"{listed(off)} has no adaptive routing, and {on[0]}, a next hop of the same "
                "routes, has it. Set it on all of them or on none."
            )
            paths = [("interface", port, *routing.ADAPTIVE) for port in (*off, *on)]
            yield config.violation("adaptive-routing-next-hops", off[0], message, *paths)


def _next_hop_groups(plan: Plan, config: Config) -> list[list[str]]:
    """The ports that share routes: all uplinks, or those to one leaf or to one pod's spines."""
    name, sessions = config.switch, routing.neighbours(config, "default")
    groups: dict[Hashable, list[str]] = defaultdict(list)
    for cable in plan.cables_of[name]:
        if cable.purpose is not Purpose.FABRIC:
            continue
        if cable.a_device == name:
            key: Hashable = None
            port = cable.a_port
        else:
            below, port = plan.device[cable.a_device], cable.b_port
            key = (below.network, below.pod) if below.role is Role.SPINE else below.name
        if port in sessions:
            groups[key].append(port)
    return list(groups.values())


def as_number(plan: Plan, config: Config) -> Iterator[Violation]:
    asn = number(at(config.tree, "router", "bgp").get("autonomous-system"), 0)
    if asn != (planned := plan.routers[config.switch].asn):
        message = f"BGP is not in AS {planned}, as it is planned. Change `as_numbers` instead."
        path = ("router", "bgp", "autonomous-system")
        yield config.violation("planned-as-number", "bgp", message, path)


class Addresses:
    """Who holds each address: the plan's devices, then the configs in the order they are read."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._holders: dict[int, tuple[str, str]] = {}

    def used_once(self, config: Config) -> Iterator[Violation]:
        planned = {(a.interface, a.cidr) for a in self._plan.addresses_of[config.switch]}
        places: list[NvuePath] = [
            ("interface", name, "ipv4", "address")
            for group, _ in config.having("ipv4", "address")
            for name in group.names
        ]
        places += [("vrf", name, "loopback", "ip", "address") for name in at(config.tree, "vrf")]
        for path in places:
            name = path[1]
            for text in at(config.tree, *path):
                if (name, text) not in planned and (cause := self._clash(config, name, text)):
                    message = f"{name} has {cause}. Give it another."
                    yield config.violation("address-free", name, message, (*path, text))

    def _clash(self, config: Config, interface: str, text: str) -> str | None:
        try:
            address = parse_network(text)
        except ValueError:
            return f"{text}, which is no IPv4 address"
        if not self._holders:
            self._holders = {a.ip: (a.device, a.interface) for a in self._plan.addresses}
        own = config.switch, interface
        if (holder := self._holders.setdefault(int(address.ip), own)) != own:
            return f"{dotted_quad(int(address.ip))}, which is on {' '.join(holder)} too"
        prefix = Prefix.of(address)
        subnet = next((s for s in self._plan.subnets if s.prefix.overlaps(prefix)), None)
        return f"{text}, which overlaps {subnet.prefix} ({subnet.purpose})" if subnet else None
