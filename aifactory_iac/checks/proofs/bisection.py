"""The bandwidth between the two halves of the nodes."""

from aifactory_iac.checks.proofs import traffic
from aifactory_iac.checks.proofs.graph import Graph
from aifactory_iac.checks.proofs.links import Links
from aifactory_iac.checks.proofs.records import Figures, Proof, Table
from aifactory_iac.checks.proofs.traffic import Side, Traffic
from aifactory_iac.checks.proofs.wording import figure, percent
from aifactory_iac.plan import Network, Purpose


def bisection(links: Links, east_west: Traffic | None) -> Proof:
    flows = [east_west] if east_west else []
    flows += (
        traffic.from_nodes(links, network)
        for network in (Network.NORTH_SOUTH, Network.STORAGE)
        if links.switches(network)
    )
    figures: list[Figures] = []
    rows, problems = [], []
    notes = [
        "The most that the first half of the nodes can send to the second, in one direction."
        " It is exact for that split, and so an upper bound for the worst of all splits."
    ]
    for whole in flows if len(links.nodes) > 1 else ():
        gbps, line_rate = _across(links, whole)
        least = line_rate - narrow_gbps(links) if whole is east_west else 1
        if gbps < least:
            problems.append(f"{whole.name} carries {gbps:,}G between the halves, of {line_rate:,}G")
        elif whole is east_west and gbps < line_rate:
            notes.append("East-west is short by design: a part-filled group has fewer spines.")
        rows.append((str(whole.name), figure(gbps), figure(line_rate), percent(gbps, line_rate)))
        figures.append({"network": whole.name, "gbps": gbps, "line_rate_gbps": line_rate})
    shares = ", ".join(f"{share} in {network}" for network, _, _, share in rows)
    summary = f"Of the nodes' line rate, {shares}." if rows else "One node has no other half."
    table = Table(("network", ">Gb/s across", ">Gb/s of the half's ports", ">share"), tuple(rows))
    return Proof(
        "bisection", "Bisection bandwidth", summary, table, (*problems,), (*notes,), (*figures,)
    )


def _across(links: Links, whole: Traffic) -> tuple[int, int]:
    """The flow between the halves, and the speed of the smaller half's ports."""
    (ends,) = whole.ends
    # The ends are in the order of the nodes, and each node has as many.
    items = list(ends.cables.items())
    middle = len(links.nodes) // 2 * (len(items) // len(links.nodes))
    halves = [
        ends._replace(cables=dict(items[:middle])),
        ends._replace(cables=dict(items[middle:]), side=Side.RECEIVER),
    ]
    line_rate = min(sum(c.gbps for own in half.cables.values() for c in own) for half in halves)
    return Graph(links, whole._replace(ends=halves)).intact.total_gbps, line_rate


def narrow_gbps(links: Links) -> int:
    """The rails of leaves that have all their uplinks, but to fewer spines than other leaves."""
    switches = links.switches(Network.EAST_WEST)
    if not any(switch.role == "core" for switch in switches):
        return 0
    uplinks = {s.name: links.between[s.name] for s in switches if s.role == "leaf"}
    spines, gbps = max(map(len, uplinks.values())), max(sum(u.values()) for u in uplinks.values())
    narrow = {n for n, own in uplinks.items() if len(own) < spines and sum(own.values()) == gbps}
    return sum(c.gbps for c in links.of(Purpose.RAIL) if c.b_device in narrow) if narrow else 0
