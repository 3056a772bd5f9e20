"""There is a way out to the customer, and a way back."""

from collections.abc import Iterator

from aifactory_iac.checks.proofs.route_maps import is_inside, route_map
from aifactory_iac.checks.proofs.routing.reading import Reading, Stop
from aifactory_iac.checks.proofs.routing.sessions import IPV4, Session, down, instance, instance_off
from aifactory_iac.checks.rules.violation import NvuePath
from aifactory_iac.intent.tree import at
from aifactory_iac.ipv4 import dotted_quad
from aifactory_iac.plan import Exit, Purpose, Vrf, VrfName

_LEAK = (*IPV4, "route-import", "from-vrf")


def way_out(reading: Reading) -> Iterator[Stop]:
    exit_, ports = reading.router.exit, reading.ports_for(Purpose.UPLINK)
    if exit_ is None:
        return
    if stop := instance_off(reading, VrfName.EXIT, ports):
        yield stop
        return
    for into, source in ((VrfName.EXIT, VrfName.INBAND), (VrfName.INBAND, VrfName.EXIT)):
        leak = (*instance(into), *_LEAK)
        if not reading.is_on(*leak) or source not in at(reading.config, *leak, "list"):
            message = f"VRF {into} does not import the routes of {source}, so there is no way out."
            paths = ((*leak, "state"), (*leak, "list", source))
            yield reading.stop("no-exit", into, message, *paths, dead=ports)
        path = (*leak, "route-map")
        yield from _closed(
            reading, exit_, into == VrfName.EXIT, reading.value(*path), [path], ports
        )
    for port, address, asn in exit_.peers:
        session = Session.of(
            reading.config, VrfName.EXIT, dotted_quad(address) if address else port
        )
        yield from down(reading, session, port, asn)
        for direction in ("inbound", "outbound"):
            path = (*IPV4, "policy", direction, "route-map")
            name, is_outward = session.value(*path), direction == "outbound"
            yield from _closed(reading, exit_, is_outward, name, session.paths(*path), [port])
    for vrf in reading.router.vrfs:
        if vrf.default_via:
            yield from _firewall(reading, vrf, ports)


def _closed(
    reading: Reading,
    exit_: Exit,
    is_outward: bool,
    name: object,
    paths: list[NvuePath],
    ports: list[str],
) -> Iterator[Stop]:
    """A site may narrow what crosses the exit. Only a filter that passes nothing is a fault."""
    rules = reading.filter(route_map, name)
    if is_outward:
        wanted = (p for p in rules.samples(*exit_.announced) if is_inside(p, *exit_.announced))
    else:
        wanted = (p for p in rules.samples(*exit_.private) if not is_inside(p, *exit_.private))
    if not any(map(rules.may_permit, wanted)):
        message = f"the route map {name} lets no route {'out' if is_outward else 'in'}."
        own = (("router", "policy", "route-map", str(name)), ("router", "policy", "prefix-list"))
        yield reading.stop("no-exit", str(name), message, *paths, *own, dead=ports)


def _firewall(reading: Reading, vrf: Vrf, ports: list[str]) -> Iterator[Stop]:
    statics, hop = ("vrf", vrf.name, "router", "static"), dotted_quad(vrf.default_via)
    announced = (*instance(vrf.name), *IPV4, "redistribute", "static")
    routes = at(reading.config, *statics)
    if not any(hop in at(routes, prefix, "via") for prefix in routes):
        message = f"VRF {vrf.name} has no static route through {hop}, the firewall."
        path = (*statics, "0.0.0.0/0", "via", hop)
        yield reading.stop("no-exit", "static", message, path, dead=ports)
    elif not reading.is_on(*announced):
        message = f"VRF {vrf.name} does not announce its route to the firewall."
        yield reading.stop("no-exit", "static", message, (*announced, "state"), dead=ports)
