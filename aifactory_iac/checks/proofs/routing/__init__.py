"""The final configs carry packets over every planned link, and RoCE without loss."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from aifactory_iac.checks.configs import Configs
from aifactory_iac.checks.proofs.routing import acls, bgp, ecmp, evpn, ports, roce, uplinks
from aifactory_iac.checks.proofs.routing.config import FinalConfig, Outage
from aifactory_iac.checks.proofs.routing.consistency import Consistency
from aifactory_iac.checks.proofs.routing.prefixes import Prefixes
from aifactory_iac.checks.results import Proof, Table
from aifactory_iac.common.wording import figure
from aifactory_iac.plan import Cable, Device, Plan, Purpose

_HEADINGS = ("network", ">switches", ">BGP links", ">VTEPs", ">links that carry nothing")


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
    rows = tuple((network, *map(figure, own)) for network, own in counts.items())
    keys = ("network", "switches", "bgp_links", "vteps", "dead_links")
    figures = tuple(dict(zip(keys, (n, *own), strict=True)) for n, own in counts.items())
    table, notes = Table(_HEADINGS, rows), (f"From {configs.source}.",)
    return Routing(Proof("Routing", summary, table, faults, notes, figures), dead)


def _stops(configs: Configs) -> Iterator[Outage]:
    prefixes, consistent = Prefixes(configs.plan), Consistency(configs.plan)

    def read(switch: Device) -> Iterator[Outage]:
        reading = FinalConfig(configs.plan, switch, configs.of(switch))
        yield from ports.forwarding(reading)
        yield from ports.drained(reading)
        yield from bgp.underlay(reading, configs)
        yield from prefixes.announced(reading)
        yield from ecmp.equal_paths(reading)
        yield from consistent.add(reading)
        yield from evpn.evpn(reading)
        yield from uplinks.way_out(reading)
        yield from acls.dropping(reading)
        yield from roce.roce(reading)

    for switch in configs.switches:
        found = list(read(switch))
        yield from found
        # The others of its kind have dead links too, and only their own configs say which.
        for other in configs.stood_for[switch.name] if any(s.dead for s in found) else ():
            yield from read(other)
    yield from consistent.differences()


def _counts(plan: Plan, dead: set[Cable]) -> dict[str, tuple[int, ...]]:
    switches = Counter(switch.network for switch in plan.ethernet_switches)
    vteps = Counter(plan.device[name].network for name, own in plan.routers.items() if own.vrfs)
    fabric = Purpose.FABRIC
    links = Counter[str]([cable.network for cable in plan.cables if cable.purpose is fabric])
    ends = (c.a_device if c.purpose in (fabric, Purpose.UPLINK) else c.b_device for c in dead)
    idle = Counter(plan.device[name].network for name in ends)
    return {str(n): (switches[n], links[n], vteps[n], idle[n]) for n in switches}
