"""Each switch announces its own prefixes, and passes on and installs those of the others."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from aifactory_iac.checks.proofs import route_maps
from aifactory_iac.checks.proofs.isolation.zones import Zoning
from aifactory_iac.checks.proofs.links import height
from aifactory_iac.checks.proofs.route_maps import Filter, ipv4_prefix, is_inside, route_map
from aifactory_iac.checks.proofs.routing.bgp import (
    EVPN,
    IPV4,
    Session,
    instance,
    one_of_each_sort,
    overlay_session,
)
from aifactory_iac.checks.proofs.routing.config import FinalConfig, Outage
from aifactory_iac.checks.results import NvuePath
from aifactory_iac.checks.rules.config import number
from aifactory_iac.checks.scope import rails_on
from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.trees import at
from aifactory_iac.intent.nvue.switch import MANAGEMENT_PORT
from aifactory_iac.plan import AddressKind, Device, Plan, Purpose, SubnetKind, VrfName

_DIRECTIONS = ("inbound", "outbound")
_LIMIT = (*IPV4, "prefix-limits", "inbound")
_UNSET = (None, "none")


class Dropped(NamedTuple):
    prefix: Prefix
    is_certain: bool

    def __str__(self) -> str:
        return f"{'drops' if self.is_certain else 'may drop'} the route to {self.prefix}"


class Prefixes:
    """Judges policies by the prefixes that must pass them: rails, and the ends of tunnels."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._below: dict[str, frozenset[str]] = {}
        self._dropped: dict[tuple[Filter, str], dict[str, Dropped]] = {}

    def announced(self, reading: FinalConfig, sessions: list[Session]) -> Iterator[Outage]:
        for vrf in (VrfName.DEFAULT, *(own.name for own in reading.router.vrfs)):
            yield from self._diverted(reading, vrf)
            if vrf != VrfName.EXIT and reading.is_on(*instance(vrf)):
                yield from self._originated(reading, vrf)
                yield from self._installed(reading, vrf)
        policed = {own.sort for own in one_of_each_sort(sessions) if self._is_policed(reading, own)}
        for session in sessions:
            if session.sort in policed:
                yield from self._exchanged(reading, session)
        for session in (overlay_session(reading, peer) for peer in reading.overlay):
            for direction in _DIRECTIONS:
                yield from _unprovable(reading, session, direction)

    def _originated(self, reading: FinalConfig, vrf: str) -> Iterator[Outage]:
        family = (*instance(vrf), *IPV4)
        connected = (*family, "redistribute", "connected")
        named = {ipv4_prefix(str(text)) for text in at(reading.config, *family, "network")}
        own = [p for p in _connected(reading, vrf) if p not in named]
        name = reading.value(*connected, "route-map")
        if own and not reading.is_on(*connected):
            message = f"VRF {vrf} does not announce its connected routes, such as {own[0]}."
            dead = reading.ports_in(vrf)
            yield reading.outage("not-announced", vrf, message, (*connected, "state"), dead=dead)
        elif dropped := _first_dropped(route_map(reading.policy, name), own):
            message = f"the route map {name} {dropped} before VRF {vrf} announces it."
            yield reading.outage(
                "not-announced", vrf, message, (*connected, "route-map"), _map(name)
            )

    def _installed(self, reading: FinalConfig, vrf: str) -> Iterator[Outage]:
        paths = (
            (*instance(vrf), *IPV4, "rib-filter"),
            ("vrf", vrf, "router", "rib", "ipv4", "fib-filter", "route-map"),
            ("vrf", vrf, "router", "rib", "ipv4", "fib-filter", "protocol", "bgp", "route-map"),
        )
        for path in paths:
            rules = route_map(reading.policy, name := reading.value(*path))
            if rules.permits_everything:
                continue
            if vrf == VrfName.DEFAULT:
                found = self._dropping(rules, reading.switch.name).items()
                dropped = next((d for origin, d in found if origin != reading.switch.name), None)
            else:
                dropped = _first_dropped(rules, self._subnets(reading.switch, vrf))
            if dropped:
                message = f"the route map {name} {dropped} before VRF {vrf} installs it."
                yield reading.outage("not-installed", vrf, message, path, _map(name))

    def _subnets(self, switch: Device, vrf: str) -> Iterator[Prefix]:
        """An east-west switch learns no subnet of another group's fabric."""
        for subnet in (subnet for subnet in self._plan.subnets if subnet.vrf == vrf):
            compute = self._plan.pod_groups.get(subnet.pod) if vrf == VrfName.GPU else None
            if compute is None or compute.name == rails_on(self._plan, switch):
                yield subnet.prefix

    def _diverted(self, reading: FinalConfig, vrf: str) -> Iterator[Outage]:
        """By a route of the site's own, which BGP's routes to the same addresses lose to."""
        pools = [use.prefix for use in self._plan.pools]
        statics = ("vrf", vrf, "router", "static")
        summaries = reading.router.all_summaries.get(vrf, ())
        for text in (
            t for t in at(reading.config, *statics) if (vrf, t) not in reading.host_routes
        ):
            if (prefix := ipv4_prefix(str(text))) and is_inside(prefix, *self._in_bgp):
                message = f"the static route to {text} in VRF {vrf} takes the place of BGP's."
                yield reading.outage("static-route", text, message, (*statics, text))
        networks = (*instance(vrf), *IPV4, "network")
        for text in at(reading.config, *networks):
            prefix = ipv4_prefix(str(text))
            own = (
                *summaries,
                Prefix(reading.router.loopback, 32),
                *_connected(reading, vrf),
            )
            if prefix and is_inside(prefix, *self._in_bgp) and not is_inside(prefix, *own):
                message = f"VRF {vrf} announces {text}, which is behind other switches."
                yield reading.outage("foreign-network", text, message, (*networks, text))
        aggregates = (*instance(vrf), *IPV4, "aggregate-route")
        for text in at(reading.config, *aggregates):
            prefix = ipv4_prefix(str(text))
            if not prefix or prefix in summaries:
                continue
            hides = reading.value(*aggregates, text, "summary-only") == "enabled"
            if hides and any(map(prefix.overlaps, pools)):
                message = (
                    f"the aggregate {text} in VRF {vrf} hides the routes that tell the site's"
                    " switches apart."
                )
                yield reading.outage("aggregate", text, message, (*aggregates, text))

    def _is_policed(self, reading: FinalConfig, session: Session) -> bool:
        """Whether its settings could stop a route of the fabric, on one link or another."""
        return bool(_prefix_limit(session)) or any(
            any(self._filters(reading, session, way)) or any(_unprovable(reading, session, way))
            for way in _DIRECTIONS
        )

    def _filters(
        self, reading: FinalConfig, session: Session, direction: str
    ) -> Iterator[tuple[str, object, dict[str, Dropped]]]:
        """The kind and the name of each that drops routes of the fabric, and those routes."""
        for kind, read in (("route-map", route_map), ("prefix-list", route_maps.prefix_list)):
            if (used := session.value(*IPV4, "policy", direction, kind)) in _UNSET:
                continue
            rules = reading.filter(read, used)
            if not rules.permits_everything and (
                found := self._dropping(rules, reading.switch.name)
            ):
                yield kind, used, found

    def _exchanged(self, reading: FinalConfig, session: Session) -> Iterator[Outage]:
        port, name = session.name, reading.switch.name
        peer, _ = reading.far_end(port)
        for direction in _DIRECTIONS:
            sender, receiver = (peer, name) if direction == "inbound" else (name, peer)
            for kind, used, found in self._filters(reading, session, direction):
                if origin := next(self._crossing(found, sender, receiver), None):
                    message = f"{kind} {used}, {direction} on {port}, {found[origin]}."
                    bound = session.paths(*IPV4, "policy", direction, kind)
                    paths = [*bound, ("router", "policy", kind, str(used))]
                    dead = [port] if found[origin].is_certain else []
                    yield reading.outage(f"filtered-{direction}", port, message, *paths, dead=dead)
            yield from _unprovable(reading, session, direction)
        if most := _prefix_limit(session):
            fabric = self._origins[self._fabric_of[name]]
            sent = sum(len(fabric[origin]) for origin in self._crossing(fabric, peer, name))
            if most < sent:
                message = f"the session on {port} closes past {most} prefixes, and is sent {sent}."
                paths = session.paths(*_LIMIT, "maximum")
                yield reading.outage("prefix-limit", port, message, *paths, dead=[port])

    def _crossing(self, origins: Iterable[str], sender: str, receiver: str) -> Iterator[str]:
        """Those whose routes go over a link: from below on the way up, and all others down."""
        is_down = receiver in self._reached_from(sender)
        below = self._reached_from(receiver if is_down else sender)
        return (origin for origin in origins if (origin in below) != is_down)

    def _reached_from(self, name: str) -> frozenset[str]:
        """A switch, and all that are below it."""
        if name not in self._below:
            device, own = self._plan.device, height(self._plan.device[name])
            peers = {c.a_device for c in self._plan.cables_of[name] if c.purpose is Purpose.FABRIC}
            lower = (peer for peer in peers if height(device[peer]) < own)
            self._below[name] = frozenset([name]).union(*map(self._reached_from, lower))
        return self._below[name]

    def _dropping(self, rules: Filter, switch: str) -> dict[str, Dropped]:
        """By the switch that announces it, a route of this one's fabric that does not pass."""
        key = rules, self._fabric_of[switch]
        if key not in self._dropped:
            origins = self._origins[key[1]].items()
            found = ((origin, _first_dropped(rules, own)) for origin, own in origins)
            self._dropped[key] = {origin: dropped for origin, dropped in found if dropped}
        return self._dropped[key]

    @cached_property
    def _in_bgp(self) -> list[Prefix]:
        routers = self._plan.routers.values()
        own = [Prefix(router.loopback, 32) for router in routers]
        own += (p for router in routers for each in router.all_summaries.values() for p in each)
        return [*own, *(subnet.prefix for subnet in self._plan.subnets if subnet.vlan)]

    @cached_property
    def _fabric_of(self) -> dict[str, str]:
        zoning = Zoning(self._plan)
        return {switch.name: zoning.underlay(switch) for switch in self._plan.ethernet_switches}

    @cached_property
    def _origins(self) -> dict[str, dict[str, list[Prefix]]]:
        """By fabric and switch, the routes that traffic needs in the underlay."""
        origins: dict[str, dict[str, list[Prefix]]] = {f: {} for f in self._fabric_of.values()}
        for name, router in self._plan.routers.items():
            own = [Prefix(router.loopback, 32)] if router.vrfs or router.overlay_peers else []
            own += router.summaries if router.summary_vrf == VrfName.DEFAULT else ()
            if own:
                origins[self._fabric_of[name]][name] = own
        return origins


def _prefix_limit(session: Session) -> int:
    """Past so many, the session closes. 0 if it never does."""
    is_warning = session.value(*_LIMIT, "warning-only") == "enabled"
    return 0 if is_warning else number(session.value(*_LIMIT, "maximum"), 0)


def _connected(reading: FinalConfig, vrf: str) -> list[Prefix]:
    """Nothing needs a route to the link of a tenant's uplink."""
    router, is_tenants = reading.router, vrf in reading.plan.tenant_of_vrf
    prefixes = (
        Prefix(a.ip, 32) if a.kind is AddressKind.LOOPBACK else a.subnet.prefix
        for a in reading.addresses_in[vrf]
        if a.interface != MANAGEMENT_PORT
        and (a.kind is not AddressKind.LOOPBACK or router.vrfs or router.overlay_peers)
        and not (is_tenants and a.subnet.kind is SubnetKind.UPLINK)
    )
    return list(dict.fromkeys(prefixes))


def _unprovable(reading: FinalConfig, session: Session, direction: str) -> Iterator[Outage]:
    """Filters by what the plan does not say: a route's AS path, or anything of an EVPN route."""
    port = session.name
    for family, kind in ((IPV4, "aspath-list"), (EVPN, "route-map")):
        path = (*family, "policy", direction, kind)
        used = session.value(*path)
        if used in _UNSET or (family == EVPN and _passes_evpn(reading, used, direction)):
            continue
        message = f"{kind} {used}, {direction} on {port}, may drop routes of {family[1]}."
        paths = (*session.paths(*path), _map(used))
        yield reading.outage(f"filtered-{family[1]}-{direction}", port, message, *paths)


def _passes_evpn(reading: FinalConfig, name: object, direction: str) -> bool:
    """While rails leave the underlay, a leaf hides the /31s that its summaries stand for."""
    rules, router = reading.filter(route_map, name), reading.router
    if not (reading.plan.lock.overlay.leaks and router.overlay_peers and direction == "outbound"):
        return rules.permits_everything
    bare = (p for p in _connected(reading, VrfName.GPU) if not is_inside(p, *router.summaries))
    return not _first_dropped(rules, (*router.summaries, *bare))


def _first_dropped(rules: Filter, prefixes: Iterable[Prefix]) -> Dropped | None:
    doubtful = [] if rules.permits_everything else [p for p in prefixes if not rules.must_permit(p)]
    found = (Dropped(prefix, not rules.may_permit(prefix)) for prefix in doubtful)
    return max(found, key=lambda dropped: dropped.is_certain, default=None)


def _map(name: object) -> NvuePath:
    return "router", "policy", "route-map", str(name)
