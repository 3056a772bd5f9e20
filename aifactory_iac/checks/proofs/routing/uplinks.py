"""There is a way out to the customer, and a way back."""

from collections.abc import Iterator
from functools import cache, lru_cache

from aifactory_iac.checks.proofs.route_maps import Filter, is_inside, prefix_list, route_map
from aifactory_iac.checks.proofs.routing.bgp import IPV4, Session, down, instance, instance_off
from aifactory_iac.checks.proofs.routing.config import FinalConfig, Outage
from aifactory_iac.checks.results import NvuePath
from aifactory_iac.common.addresses import Prefix, dotted_quad
from aifactory_iac.common.trees import at
from aifactory_iac.plan import Exit, Purpose, Vrf, VrfName

LEAK = (*IPV4, "route-import", "from-vrf")
_FILTERS = {"route-map": route_map, "prefix-list": prefix_list}
_DEFAULT = "0.0.0.0/0"


def way_out(reading: FinalConfig) -> Iterator[Outage]:
    exit_, ports = reading.router.exit, reading.ports_for(Purpose.UPLINK)
    for vrf in reading.router.vrfs:
        yield from _default_route(reading, vrf, ports if vrf.name == VrfName.EXIT else [])
    if exit_ is None:
        return
    if stop := instance_off(reading, VrfName.EXIT, ports):
        yield stop
        return
    for into, source in ((VrfName.EXIT, VrfName.INBAND), (VrfName.INBAND, VrfName.EXIT)):
        leak = (*instance(into), *LEAK)
        if not reading.is_on(*leak) or source not in at(reading.config, *leak, "list"):
            message = f"VRF {into} does not import the routes of {source}, so there is no way out."
            paths = ((*leak, "state"), (*leak, "list", source))
            yield reading.outage("no-exit", into, message, *paths, dead=ports)
        path, gate = (*leak, "route-map"), _Gate(reading, exit_, into == VrfName.EXIT)
        yield from gate.closed_by("route-map", reading.value(*path), [path], ports)
    yield from sessions(reading, VrfName.EXIT, exit_)


def sessions(reading: FinalConfig, vrf: str, exit_: Exit) -> Iterator[Outage]:
    @cache
    def gate_of(direction: str, announced: tuple[Prefix, ...]) -> _Gate:
        own = exit_._replace(announced=announced or exit_.announced)
        return _Gate(reading, own, direction == "outbound")

    for port, address, asn, _, _, announced, _ in exit_.peers:
        session = Session.of(reading, vrf, dotted_quad(address) if address else port)
        yield from down(reading, session, port, asn)
        for direction in ("inbound", "outbound"):
            gate, ports = gate_of(direction, announced), [port.partition(".")[0]]
            for kind in _FILTERS:
                path = (*IPV4, "policy", direction, kind)
                yield from gate.closed_by(kind, session.value(*path), session.paths(*path), ports)


class _Gate:
    def __init__(self, reading: FinalConfig, exit_: Exit, is_outward: bool) -> None:
        self._reading, self._is_outward = reading, is_outward
        self._known = exit_.announced if is_outward else exit_.private
        self._open: set[tuple[str, object]] = set()

    def closed_by(
        self, kind: str, name: object, paths: list[NvuePath], ports: list[str]
    ) -> Iterator[Outage]:
        """A site may narrow what crosses the exit. Only a filter that passes nothing is a fault."""
        if (kind, name) in self._open:
            return
        if _passes_any(self._reading.filter(_FILTERS[kind], name), self._known, self._is_outward):
            self._open.add((kind, name))
            return
        message = f"{kind} {name} lets no route {'out' if self._is_outward else 'in'}."
        own = (("router", "policy", kind, str(name)), ("router", "policy", "prefix-list"))
        yield self._reading.outage("no-exit", str(name), message, *paths, *own, dead=ports)


@lru_cache(maxsize=256)
def _passes_any(rules: Filter, known: tuple[Prefix, ...], from_inside: bool) -> bool:
    wanted = (p for p in rules.samples(*known) if is_inside(p, *known) == from_inside)
    return any(map(rules.may_permit, wanted))


def _default_route(reading: FinalConfig, vrf: Vrf, ports: list[str]) -> Iterator[Outage]:
    name, statics = vrf.name, ("vrf", vrf.name, "router", "static")
    routes, hop = at(reading.config, *statics), dotted_quad(vrf.default_via)
    announced = (*instance(name), *IPV4, "redistribute", "static")
    ends_here = at(routes, _DEFAULT, "via").keys() & {"blackhole", "reject"}
    has_way_out = name in (VrfName.INBAND, VrfName.EXIT) or name in reading.plan.tenant_of_vrf
    if ends_here and (vrf.default_via or has_way_out):
        message = f"VRF {name} has a default route to nowhere, in place of its way out."
        yield reading.outage("no-way-out", name, message, (*statics, _DEFAULT), dead=ports)
    elif vrf.default_via and not any(hop in at(routes, prefix, "via") for prefix in routes):
        message = f"VRF {name} has no static route through {hop}, its way out."
        yield reading.outage(
            "no-way-out", name, message, (*statics, _DEFAULT, "via", hop), dead=ports
        )
    elif vrf.default_via and not reading.is_on(*announced):
        message = f"VRF {name} does not announce its route through {hop}."
        yield reading.outage("no-way-out", name, message, (*announced, "state"), dead=ports)
