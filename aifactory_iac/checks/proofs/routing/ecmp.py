"""Nothing keeps the underlay's routes from spreading, or its traffic from using every path."""

from collections.abc import Iterator

from aifactory_iac.checks.proofs.routing.bgp import EVPN, IPV4, Session, instance
from aifactory_iac.checks.proofs.routing.config import FinalConfig, Outage
from aifactory_iac.checks.results import NvuePath
from aifactory_iac.common.trees import at
from aifactory_iac.plan import Purpose, VrfName

# What a route map may set without a bearing on where a route goes, or on which path wins.
_HARMLESS = {
    "ext-community-bw",
    "ipv6-nexthop-prefer-global",
    "large-community",
    "source-ip",
    "tag",
}
_DISTANCE = 255


def equal_paths(reading: FinalConfig) -> Iterator[Outage]:
    bgp, ports = instance(VrfName.DEFAULT), reading.ports_for(Purpose.FABRIC)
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

    path: NvuePath
    used = {reading.value(*bgp, *IPV4, "redistribute", "connected", "route-map")}
    for port in ports:
        session = Session.of(reading, VrfName.DEFAULT, port)
        for path in ((*IPV4, "weight"), ("local-as", "asn")):
            if session.value(*path) not in (None, "none", 0):
                message = (
                    f"the session on {port} has a `{path[-1]}` of its own, which steers routes."
                )
                yield reading.outage("steered", port, message, *session.paths(*path))
        for family in (IPV4, EVPN):
            ways = ("inbound", "outbound")
            used.update(session.value(*family, "policy", way, "route-map") for way in ways)
    for name in sorted(map(str, used)):
        for path in _steering(reading, name):
            message = f"the route map {name} sets `{path[-1]}`, which may stop or steer routes."
            yield reading.outage(f"sets-{path[-1]}", name, message, path)


def _steering(reading: FinalConfig, route_map: str) -> Iterator[NvuePath]:
    rules = ("router", "policy", "route-map", route_map, "rule")
    for number in at(reading.config, *rules):
        sets = at(reading.config, *rules, number, "set")
        for key in sorted(sets.keys() - _HARMLESS):
            # Only the well-known communities, which have names, mean anything to a switch.
            is_a_mark = all(":" in word or word == "additive" for word in at(sets, key))
            if not (key == "community" and is_a_mark):
                yield (*rules, number, "set", key)
