"""Tables for a terminal."""

from collections.abc import Iterable, Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table

from aifactory_iac.catalog import Architecture
from aifactory_iac.review import wording
from aifactory_iac.review.summary import Summary

# A pipe has no width, and its reader wants each row on one line.
_PIPE_WIDTH = 200


def print_architectures(entries: Mapping[str, Architecture]) -> None:
    rows = (
        (id_, entry.description, entry.nodes_per_unit, f"1-{entry.published_units}")
        for id_, entry in entries.items()
    )
    _console().print(_table(["id", "description"], ["nodes a unit", "published units"], rows))


def print_summary(summary: Summary) -> None:
    networks = (
        (
            n.network,
            ", ".join(n.switch_models) or "on north-south",
            *(n.leaves, n.spines, n.cores, n.server_links, n.switch_links),
        )
        for n in summary.networks
    )
    pools = (
        (p.network, p.prefix, p.addresses, f"{p.percent_in_subnets:g}%", p.needs)
        for p in summary.pools
    )
    console = _console()
    console.print(f"{summary.name}: {summary.architecture}", style="bold")
    console.print(wording.size(summary), end="\n\n")
    counts = ["leaves", "spines", "cores", "server links", "switch links"]
    console.print(_table(["network", "switches"], counts, networks), "")
    largest = ["most routes", "most neighbours", "most BGP sessions"]
    console.print(_table(["tier"], largest, wording.tier_rows(summary)), "")
    use = ["addresses", "in subnets", "smallest that fits"]
    console.print(_table(["pool", "prefix"], use, pools), "")
    console.print("\n".join(wording.facts(summary)))


def _console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    return console


def _table(words: Sequence[str], figures: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    columns = [Column(words[0], no_wrap=True), *(Column(name) for name in words[1:])]
    columns += (Column(name, justify="right") for name in figures)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row))
    return table
