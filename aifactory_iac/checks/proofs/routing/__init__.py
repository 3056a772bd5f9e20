"""The final configs carry packets over every planned link, and RoCE without loss."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from aifactory_iac.checks.configs import Configs
from aifactory_iac.checks.proofs.routing import acls, bgp, evpn, ports, roce, tenants, uplinks
from aifactory_iac.checks.proofs.routing.config import FinalConfig, Outage
from aifactory_iac.checks.proofs.routing.prefixes import Prefixes
from aifactory_iac.checks.results import NvuePath, Proof, Table
from aifactory_iac.checks.scope import Scope
from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.trees import at
from aifactory_iac.common.wording import figure
from aifactory_iac.plan import Cable, Device, Plan, Purpose

_HEADINGS = ("network", ">switches", ">BGP links", ">VTEPs", ">links that carry nothing")
_VXLAN_PORT = 4789
_VRR_MAC = "00:00:5e:00:01:01"


class Routing(NamedTuple):
    proof: Proof
    dead: dict[str, set[Cable]]
    """By the name of a finding, the links that carry nothing because of it."""


def routing(configs: Configs) -> Routing:
    stops = list(_stops(configs))
    dead: dict[str, set[Cable]] = defaultdict(set)
    for violation, cables in stops:
        dead[configs.trace("routing", violation)[0]].update(cables)
    faults = configs.faults("routing", (stop.violation for stop in stops))
    counts = _counts(configs.plan, set[Cable]().union(*dead.values()))
    summary = (
        "Not every link and network carries packets as planned."
        if faults
        else "Every link has its session, VRF and VNI, and RoCE is lossless."
    )
    rows = tuple((str(network), *map(figure, own)) for network, own in counts.items())
    keys = ("switches", "bgp_links", "vteps", "dead_links")
    figures = tuple(
        n.figures("network") | dict(zip(keys, own, strict=True)) for n, own in counts.items()
    )
    table, notes = Table(_HEADINGS, rows), (f"From {configs.source}.",)
    return Routing(Proof("Routing", summary, faults, table, notes, figures), dead)


def _stops(configs: Configs) -> Iterator[Outage]:
    prefixes, consistent = Prefixes(configs.plan), Consistency(configs.plan)

    def read(switch: Device) -> Iterator[Outage]:
        reading = FinalConfig(configs.plan, switch, configs.of(switch))
        sessions = bgp.fabric_sessions(reading)
        yield from ports.forwarding(reading)
        yield from ports.drained(reading)
        yield from bgp.underlay(reading, sessions, configs)
        yield from prefixes.announced(reading, sessions)
        yield from bgp.equal_paths(reading, sessions)
        yield from consistent.add(reading)
        yield from evpn.evpn(reading)
        yield from uplinks.way_out(reading)
        yield from tenants.tenants(reading)
        yield from acls.dropping(reading)
        yield from roce.roce(reading)

    for switch in configs.switches:
        found = list(read(switch))
        yield from found
        # The others of its kind have dead links too, and only their own configs say which.
        for other in configs.stood_for[switch.name] if any(s.dead for s in found) else ():
            yield from read(other)
    yield from consistent.differences()


def _counts(plan: Plan, dead: set[Cable]) -> dict[Scope, tuple[int, ...]]:
    scope = {switch.name: Scope.of_switch(plan, switch) for switch in plan.switches}
    switches = Counter(scope[switch.name] for switch in plan.ethernet_switches)
    vteps = Counter(scope[name] for name, own in plan.routers.items() if own.vrfs)
    fabric = Purpose.FABRIC
    links = Counter[Scope]()
    for name, count in Counter([c.a_device for c in plan.cables if c.purpose is fabric]).items():
        links[scope[name]] += count
    ends = (c.a_device if c.purpose in (fabric, Purpose.UPLINK) else c.b_device for c in dead)
    idle = Counter(scope[name] for name in ends)
    return {n: (switches[n], links[n], vteps[n], idle[n]) for n in switches}


class Consistency:
    """Takes the configs one at a time. Every kind of switch is among them."""

    def __init__(self, plan: Plan) -> None:
        self._values: dict[tuple[Scope, str], set[str]] = defaultdict(set)
        self._unusual: list[tuple[tuple[Scope, str], Outage]] = []
        self._ids = {dotted_quad(router.loopback): name for name, router in plan.routers.items()}

    def add(self, reading: FinalConfig) -> Iterator[Outage]:
        name, path = reading.switch.name, ("router", "bgp", "router-id")
        own = str(reading.value(*path))
        if reading.is_on("router", "bgp") and (other := self._ids.setdefault(own, name)) != name:
            yield reading.outage("router-id", "", f"its router id, {own}, is {other}'s too.", path)
        if not reading.router.vrfs:
            return
        self._note(reading, "vxlan-port", ("nve", "vxlan", "port"), _VXLAN_PORT)
        shared = ("system", "global")
        for svi in (svi for svi in reading.interfaces if svi.startswith("vlan")):
            vrr = ("interface", svi, "ipv4", "vrr")
            choices = (
                (*vrr, "mac-address"),
                (*vrr, "mac-id"),
                (*shared, "fabric-mac"),
                (*shared, "fabric-id"),
            )
            chosen = (
                p for p in choices if reading.value(*p) not in (None, "auto", "none", "fabric-mac")
            )
            if at(reading.config, *vrr):
                self._note(reading, "gateway-mac", next(chosen, choices[2]), _VRR_MAC)

    def _note(self, reading: FinalConfig, what: str, path: NvuePath, usual: object) -> None:
        network = Scope.of_switch(reading.plan, reading.switch)
        key, value = (network, what), str(reading.value(*path, default=usual)).lower()
        self._values[key].add(value)
        if value != str(usual):
            others = network.naming(f"other {network.name} switches")
            message = f"its `{path[-1]}` is {value}, and differs from that of {others}."
            self._unusual.append((key, reading.outage(what, "", message, path)))

    def differences(self) -> Iterator[Outage]:
        return (stop for key, stop in self._unusual if len(self._values[key]) > 1)
