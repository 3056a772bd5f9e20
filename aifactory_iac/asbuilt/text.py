"""The results of `verify` and `inspect`, for a terminal."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import get_args

from aifactory_iac.asbuilt.findings import Kind, some
from aifactory_iac.asbuilt.inspection import Inspection, Spot, Uneven
from aifactory_iac.asbuilt.verification import Verdict
from aifactory_iac.common.wording import counted

MOST_SHOWN = 200


def verdict_lines(verdict: Verdict) -> Iterator[str]:
    faults = [finding for finding in verdict.findings if finding.problem != "not-seen"]
    for kind in get_args(Kind):
        # Whole devices first, since they explain the most; then rack by rack.
        own = sorted((f for f in faults if f.kind == kind), key=lambda f: (bool(f.port), f.rack))
        yield from _section(kind.capitalize(), [finding.message for finding in own])
    if needed := [f.device for f in verdict.findings if f.problem == "not-seen"]:
        yield f"Not seen, so the check is incomplete: {some(needed, 10)}."
    told = {finding.device for finding in verdict.findings if not finding.port}
    if others := [device for device in verdict.not_seen if device not in told]:
        yield f"Not seen, and judged only by what the switches hear: {some(others)}."
    if verdict.unconfirmed:
        yield f"Unconfirmed, since neither end names the other's port: {some(verdict.unconfirmed)}."
    yield from verdict.notes
    shares = ", ".join(f"{count:,} {share}" for share, count in verdict.links.items() if count)
    findings = counted(len(verdict.findings), "finding") if verdict.findings else "No findings"
    yield f"{findings}. Of {counted(verdict.links.total(), 'link')}: {shares}."


def inspection_lines(largest: Inspection) -> Iterator[str]:
    fabrics = [largest, *largest.other_fabrics]
    for number, fabric in enumerate(fabrics, 1):
        if largest.other_fabrics:
            yield f"Fabric {number} of {len(fabrics)}, with {fabric.tiers[0].switches[0]}:"
        yield from _fabric_lines(fabric)


def _fabric_lines(fabric: Inspection) -> Iterator[str]:
    tiers = ", ".join(counted(len(tier.switches), tier.role) for tier in fabric.tiers)
    yield f"{counted(len(fabric.tiers), 'tier')}: {tiers}."
    yield f"{counted(fabric.adapters, 'adapter')}, {counted(fabric.hosts, 'named host')}."
    for tier in fabric.tiers[:-1]:
        yield f"A {tier.role} usually has {counted(tier.usual_uplinks, 'uplink')}."
    for name, chips in fabric.chassis.items():
        yield f"{name} is one chassis, whose {len(chips):,} chips each count as a switch."
    yield ""
    rails = [
        f"rail {rail.rail} ({some(rail.adapter_names)}): {counted(rail.adapters, 'adapter')}"
        f" on {counted(len(rail.leaves), 'leaf')}"
        for rail in fabric.rails
    ]
    yield from _section("Rails", rails)
    yield from _section("Uneven uplinks", list(map(_uneven, fabric.uneven_uplinks)))
    yield from _section("Adapters on another rail's leaf", list(map(_spot, fabric.off_rail)))
    dark = [f"{host}: {', '.join(names)}" for host, names in fabric.dark_adapters.items()]
    yield from _section("Hosts with adapters that are down or unnamed", dark)
    yield from _section("Slow links", [f"{_spot(s)} at {s.rate}" for s in fabric.slow_links])
    yield from _section(
        "Unnamed adapters", list(_by_switch(fabric.unnamed_adapters)), len(fabric.unnamed_adapters)
    )


def _section(title: str, lines: Sequence[str], count: int = 0) -> Iterator[str]:
    if lines:
        yield f"{title} ({count or len(lines):,})"
        yield from (f"  {line}" for line in lines[:MOST_SHOWN])
        if len(lines) > MOST_SHOWN:
            yield f"  and {len(lines) - MOST_SHOWN:,} more, which `--json` lists"
        yield ""


def _uneven(switch: Uneven) -> str:
    odd = some([f"{count} to {name}" for name, count in switch.links_to.items()])
    detail = f": {odd}, instead of {switch.usual_each}" if odd else ""
    return f"{switch.switch} has {switch.uplinks} of {counted(switch.usual, 'uplink')}{detail}"


def _spot(spot: Spot) -> str:
    return f"{spot.switch} port {spot.port}: {spot.peer or spot.guid}"


def _by_switch(spots: Sequence[Spot]) -> Iterator[str]:
    for switch, own in groupby(spots, lambda spot: spot.switch):
        ports = [str(spot.port) for spot in own]
        yield f"{switch}, port{'s' * (len(ports) > 1)} {', '.join(ports)}"
