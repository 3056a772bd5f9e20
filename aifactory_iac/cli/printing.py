"""Tables for a terminal, as plain text: importing rich would take a tenth of `plan`'s second."""

from collections.abc import Iterable, Sequence

from aifactory_iac.common.trees import Tree
from aifactory_iac.review.caveats import caveat_sentences
from aifactory_iac.review.summary import (
    GROUP_HEADINGS,
    Summary,
    architectures,
    fabrics,
    fact_sentences,
    group_rows,
    of_group,
    size_sentence,
    tier_rows,
)
from aifactory_iac.review.tenants import TENANT_HEADINGS

_SOURCES = "`aifactory list ID` has the source of each figure of an architecture."
_MOST_TENANTS = 20


def summary_text(summary: Summary) -> str:
    counts = [">leaves", ">spines", ">cores", ">server links", ">switch links"]
    networks = (
        (
            of_group(n.network, group),
            ", ".join(n.switch_models) or "on north-south",
            *(n.leaves, n.spines, n.cores, n.server_links, n.switch_links),
        )
        for group, n in fabrics(summary)
    )
    pools = (
        (p.network, p.prefix, p.addresses, f"{p.percent_in_subnets:g}%", p.needs)
        for p in summary.pools
    )
    groups = group_rows(summary)
    sources = [_SOURCES] if summary.caveats else []
    sections = (
        f"{summary.name}: {architectures(summary)}\n{size_sentence(summary)}",
        table_text(GROUP_HEADINGS, groups) if groups else "",
        _tenants_text(summary),
        table_text(["network", "switches", *counts], networks),
        table_text(
            ["tier", ">most routes", ">most neighbours", ">most BGP sessions"],
            tier_rows(summary),
        ),
        table_text(["pool", "prefix", ">addresses", ">in subnets", ">smallest that fits"], pools),
        "\n".join(fact_sentences(summary)),
        "\n".join([*caveat_sentences(summary.caveats), *sources]),
    )
    return "\n\n".join(filter(None, sections))


def _tenants_text(summary: Summary) -> str:
    shown, more = summary.tenants[:_MOST_TENANTS], summary.tenants[_MOST_TENANTS:]
    table = table_text(TENANT_HEADINGS, (tenant.cells() for tenant in shown)) if shown else ""
    return f"{table}\nAnd {len(more):,} more, which --json lists." if more else table


def lab_text(status: Tree) -> str:
    rows = (
        (name, str(s["port"]), s["state"], f"{s['established']} of {s['sessions']}")
        for name, s in status["switches"].items()
    )
    real = ", ".join(status["dataplane"])
    notes = [
        f"Data plane: {real}." if real else "No data plane: the sessions are a model.",
        *(f"Unplugged: {port}" for port in status["unplugged"]),
    ]
    table = table_text(["switch", ">API port", "state", ">BGP sessions up"], rows)
    controllers = [
        (name, str(c["port"]), c["state"], c["detail"])
        for name, c in status.get("controllers", {}).items()
    ]
    more = [table_text(["controller", ">API port", "state", "detail"], controllers), ""]
    return "\n".join([table, "", *(more if controllers else []), *notes])


def table_text(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A heading that starts with `>` sets its column to the right."""
    body = [[f"{c:,}" if isinstance(c, int) else str(c) for c in row] for row in rows]
    titles = [heading.removeprefix(">") for heading in headings]
    widths = [max(map(len, column)) for column in zip(titles, *body, strict=True)]
    formats = [f"{'>' if h[0] == '>' else '<'}{w}" for h, w in zip(headings, widths, strict=True)]
    lines = (titles, ["-" * width for width in widths], *body)
    return "\n".join("  ".join(map(format, line, formats)).rstrip() for line in lines)
