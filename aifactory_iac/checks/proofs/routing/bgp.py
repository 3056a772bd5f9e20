"""BGP comes up on every link between switches, and nothing keeps its routes from spreading."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import product
from typing import NamedTuple

from aifactory_iac.checks.configs import Configs
from aifactory_iac.checks.proofs.routing.config import FinalConfig, Outage
from aifactory_iac.checks.results import NvuePath
from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.trees import Shared, Tree, at, leaves, merged
from aifactory_iac.plan import Purpose, VrfName

IPV4 = ("address-family", "ipv4-unicast")
EVPN = ("address-family", "l2vpn-evpn")
# What a route map may set without a bearing on where a route goes, or on which path wins.
_HARMLESS = {
    "ext-community-bw",
    "ipv6-nexthop-prefer-global",
    "large-community",
    "source-ip",
    "tag",
}
_STEERING: tuple[NvuePath, ...] = ((*IPV4, "weight"), ("local-as", "asn"))
_DISTANCE = 255
_WAYS = ("inbound", "outbound")


def instance(vrf: str) -> NvuePath:
    return "vrf", vrf, "router", "bgp"


class Session(NamedTuple):
    """A neighbour, with what it inherits from its peer group."""

    vrf: str
    name: str
    own: Tree
    group: Tree
    values: Mapping[NvuePath, object]

    @classmethod
    def of(cls, reading: FinalConfig, vrf: str, name: str) -> "Session":
        own = at(reading.config, *instance(vrf), "neighbor", name)
        # Most neighbours are alike, and each setting is asked of every one.
        if (key := (vrf, own if isinstance(own, Shared) else repr(own))) not in reading.sessions:
            group = at(reading.config, *instance(vrf), "peer-group", str(own.get("peer-group")))
            settings = (*leaves(merged({}, group)), *leaves(merged({}, own)))
            reading.sessions[key] = group, {p: v for p, v in settings if v not in ("auto", {})}
        return cls(vrf, name, own, *reading.sessions[key])

    @property
    def sort(self) -> int:
        """Equal for the sessions of one switch that have the same settings."""
        return id(self.values)

    def value(self, *path: str) -> object:
        return self.values.get(path)

    def paths(self, *path: str) -> list[NvuePath]:
        bgp, group = instance(self.vrf), str(self.own.get("peer-group"))
        return [(*bgp, "neighbor", self.name, *path), (*bgp, "peer-group", group, *path)]


def fabric_sessions(reading: FinalConfig) -> list[Session]:
    """One for each link to another switch, named after its port."""
    return [Session.of(reading, VrfName.DEFAULT, p) for p in reading.ports_for(Purpose.FABRIC)]


def one_of_each_sort(sessions: Iterable[Session]) -> list[Session]:
    return list({session.sort: session for session in sessions}.values())


def instance_off(reading: FinalConfig, vrf: str, dead: list[str]) -> Outage | None:
    """Why BGP routes no IPv4 in a VRF."""
    bgp = instance(vrf)
    if not reading.is_on("router", "bgp"):
        message = "BGP is off, so the switch has no route beyond its own ports."
        return reading.outage("bgp-off", "", message, ("router", "bgp", "state"), dead=dead)
    if not reading.is_on(*bgp):
        message = f"BGP is off in VRF {vrf}, so it has no route beyond the switch's own ports."
        return reading.outage("bgp-off", vrf, message, (*bgp, "state"), dead=dead)
    if reading.value(*bgp, *IPV4, "state") == "disabled":
        message = f"BGP has ipv4-unicast off in VRF {vrf}."
        return reading.outage("ipv4-off", vrf, message, (*bgp, *IPV4, "state"), dead=dead)
    return None


def underlay(reading: FinalConfig, sessions: list[Session], configs: Configs) -> Iterator[Outage]:
    plan, ports = reading.plan, [session.name for session in sessions]
    if stop := instance_off(reading, VrfName.DEFAULT, ports):
        yield stop
        return
    for port, session in zip(ports, sessions, strict=True):
        peer, peer_port = reading.far_end(port)
        yield from down(reading, session, port, plan.routers[peer].asn)
        has_evpn = reading.router.evpn and plan.routers[peer].evpn and not reading.overlay
        if session.own and has_evpn and session.value(*EVPN, "state") != "enabled":
            message = f"the session on {port} carries no EVPN routes."
            yield reading.outage(
                "no-evpn", port, message, *session.paths(*EVPN, "state"), dead=[port]
            )
        yield from _disagreeing(reading, configs, session, (peer, peer_port), [port])
    for peer, links in reading.overlay.items():
        yield from _between_loopbacks(reading, configs, peer, links)


def overlay_session(reading: FinalConfig, peer: str) -> Session:
    return Session.of(reading, VrfName.DEFAULT, dotted_quad(reading.plan.routers[peer].loopback))


def _between_loopbacks(
    reading: FinalConfig, configs: Configs, peer: str, ports: list[str]
) -> Iterator[Outage]:
    session, loopback = overlay_session(reading, peer), dotted_quad(reading.router.loopback)
    stop = partial(_stop, reading, session, f"with {peer}", ports)
    yield from _not_established(session, reading.plan.routers[peer].asn, stop)
    if not session.own:
        return
    if session.value(*EVPN, "state") != "enabled":
        yield stop("no-evpn", "carries no EVPN routes", *EVPN, "state")
    if session.value("update-source") not in ("lo", loopback):
        yield stop("update-source", "does not start at the loopback", "update-source")
    is_direct = session.value("nexthop-connected-check") != "disabled"
    if is_direct and str(session.value("multihop-ttl") or 1) == "1":
        yield stop("multihop", "cannot get to a loopback without `multihop-ttl`", "multihop-ttl")
    yield from _disagreeing(reading, configs, session, (peer, loopback), ports)


def _stop(
    reading: FinalConfig,
    session: Session,
    which: str,
    ports: list[str],
    what: str,
    problem: str,
    *path: str,
) -> Outage:
    message = f"the BGP session {which} {problem}."
    return reading.outage(what, session.name, message, *session.paths(*path), dead=ports)


def down(reading: FinalConfig, session: Session, port: str, asn: int) -> Iterator[Outage]:
    """Why a session to a peer in AS `asn`, or with 0 in any other AS, passes no IPv4 routes."""
    stop = partial(_stop, reading, session, f"on {port}", [port.partition(".")[0]])
    yield from _not_established(session, asn, stop)
    if session.value(*IPV4, "state") == "disabled":
        yield stop("no-ipv4", "has ipv4-unicast off", *IPV4, "state")
    if session.name == port and session.value("capabilities", "extended-nexthop") == "disabled":
        problem = "is unnumbered, and without `extended-nexthop` it passes no IPv4 routes"
        yield stop("no-ipv4", problem, "capabilities", "extended-nexthop")


def _not_established(session: Session, asn: int, stop: Callable[..., Outage]) -> Iterator[Outage]:
    if not session.own:
        yield stop("session-off", "is removed")
        return
    if session.value("state") == "disabled":
        yield stop("session-off", "is disabled", "state")
    if "enabled" in (session.own.get("shutdown"), session.group.get("shutdown")):
        yield stop("session-off", "is shut down", "shutdown")
    remote = str(session.value("remote-as") or "none")
    if remote not in ("external", str(asn)) and (asn or not remote.isdecimal()):
        far = f"AS {asn}" if asn else "another AS"
        yield stop("remote-as", f"has `remote-as {remote}`, and its peer is in {far}", "remote-as")


def _disagreeing(
    reading: FinalConfig, configs: Configs, own: Session, end: tuple[str, str], ports: list[str]
) -> Iterator[Outage]:
    """`end` is the peer, and its name for this switch."""
    # Whichever end has one of these is read itself, and asks the other.
    if own.value("passive-mode") != "enabled" and not _password(own):
        return
    name, peer = own.name, reading.plan.device[end[0]]
    far = Session.of(FinalConfig(reading.plan, peer, configs.of(peer)), VrfName.DEFAULT, end[1])
    which = f"the BGP session {'on' if name in ports else 'with'} {name}"
    if own.value("passive-mode") == far.value("passive-mode") == "enabled":
        message = f"{which} is passive at both ends, so neither opens it."
        yield reading.outage("both-passive", name, message, *own.paths("passive-mode"), dead=ports)
    if _password(own) and _password(own) != _password(far):
        # Two secrets may hold the same password, so only a missing one is certain.
        has = "names another secret" if _password(far) else "has none"
        message = f"{which} has a password, and its far end on {peer.name} {has}."
        dead = [] if _password(far) else ports
        yield reading.outage("password", name, message, *own.paths("password"), dead=dead)


def _password(session: Session) -> object:
    password = session.value("password")
    return None if password == "none" else password


def equal_paths(reading: FinalConfig, sessions: list[Session]) -> Iterator[Outage]:
    bgp, ports = instance(VrfName.DEFAULT), [session.name for session in sessions]
    if not reading.is_on(*bgp):
        return
    peers = {reading.plan.routers[reading.far_end(port)[0]].asn for port in ports}
    relaxed = (*bgp, "path-selection", "multipath", "aspath-ignore")
    if len(peers) > 1 and reading.value(*relaxed) != "enabled":
        message = "without `aspath-ignore`, ECMP uses the paths through only one neighbour."
        yield reading.outage("one-path", "", message, relaxed)
    distance = (*bgp, *IPV4, "admin-distance", "external")
    if str(reading.value(*distance)) == str(_DISTANCE):
        message = f"at a distance of {_DISTANCE}, no route of BGP is installed."
        yield reading.outage("not-installed", VrfName.DEFAULT, message, distance, dead=ports)

    sorts = one_of_each_sort(sessions)
    steering = [path for path in _STEERING if any(_steers(session, path) for session in sorts)]
    for session, path in product(sessions, steering):
        if _steers(session, path):
            port = session.name
            message = f"the session on {port} has a `{path[-1]}` of its own, which steers routes."
            yield reading.outage("steered", port, message, *session.paths(*path))
    used = {reading.value(*bgp, *IPV4, "redistribute", "connected", "route-map")}
    for session, family in product(sorts, (IPV4, EVPN)):
        used.update(session.value(*family, "policy", way, "route-map") for way in _WAYS)
    for session in map(partial(overlay_session, reading), reading.overlay):
        used.update(session.value(*EVPN, "policy", way, "route-map") for way in _WAYS)
    for name in sorted(map(str, used)):
        for path in _steering(reading, name):
            message = f"the route map {name} sets `{path[-1]}`, which may stop or steer routes."
            yield reading.outage(f"sets-{path[-1]}", name, message, path)


def _steers(session: Session, path: NvuePath) -> bool:
    return session.value(*path) not in (None, "none", 0)


def _steering(reading: FinalConfig, route_map: str) -> Iterator[NvuePath]:
    rules = ("router", "policy", "route-map", route_map, "rule")
    for number in at(reading.config, *rules):
        sets = at(reading.config, *rules, number, "set")
        for key in sorted(sets.keys() - _HARMLESS):
            # Only the well-known communities, which have names, mean anything to a switch.
            is_a_mark = all(":" in word or word == "additive" for word in at(sets, key))
            if not (key == "community" and is_a_mark):
                yield (*rules, number, "set", key)
