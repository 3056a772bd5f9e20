"""The bandwidth between the two halves of the nodes, and between any two sets of them."""

from aifactory_iac.checks.proofs import traffic
from aifactory_iac.checks.proofs.graph import Graph
from aifactory_iac.checks.proofs.line_rate import worst_shares
from aifactory_iac.checks.proofs.links import Links
from aifactory_iac.checks.proofs.traffic import Side, Traffic
from aifactory_iac.checks.records import Fault, Figures, Proof, Table, finding_name
from aifactory_iac.checks.wording import figure, percent
from aifactory_iac.plan import Network

_HEADINGS = (
    "network",
    ">Gb/s across",
    ">Gb/s of the half's ports",
    ">share",
    ">any split, at least",
)
_NOTES = (
    "The most that the first half of the nodes can send to the second, in one direction."
    " East-west must also have line rate across any other split. North-south and storage are sized"
    " for the bandwidth of each GPU instead, so they may have less.",
)


def bisection(links: Links, east_west: Traffic | None) -> Proof:
    flows = [east_west] if east_west else []
    flows += (
        traffic.from_nodes(links, network)
        for network in (Network.NORTH_SOUTH, Network.STORAGE)
        if links.switches(network)
    )
    figures: list[Figures] = []
    rows, faults = [], []
    for whole in flows if len(links.nodes) > 1 else ():
        name, (gbps, line_rate) = whole.name, _across(links, whole)
        worst = min(worst_shares(links).values(), default=0) if whole is east_west else None
        if gbps < (line_rate if whole is east_west else 1):
            message = f"{name} carries {gbps:,}G between the halves, of {line_rate:,}G"
            faults.append(Fault(finding_name("bisection", name, f"{gbps}G"), message))
        elif worst is not None and worst < 1:
            share = figure(100 * worst)
            message = f"{name} is sure of only {share}% of line rate between any two sets of nodes"
            faults.append(Fault(finding_name("bisection", name, f"{share}%"), message))
        any_split = "" if worst is None else f"{figure(100 * worst)}%"
        rows.append(
            (str(name), *map(figure, (gbps, line_rate)), percent(gbps, line_rate), any_split)
        )
        figures.append(
            {"network": name, "gbps": gbps, "line_rate_gbps": line_rate, "any_split": worst}
        )
    shares = ", ".join(f"{share} in {network}" for network, _, _, share, _ in rows)
    summary = f"Of the nodes' line rate, {shares}." if rows else "One node has no other half."
    table = Table(_HEADINGS, tuple(rows))
    return Proof(
        "bisection", "Bisection bandwidth", summary, table, (*faults,), _NOTES, (*figures,)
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
