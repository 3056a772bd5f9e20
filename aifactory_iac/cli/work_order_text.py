"""A work order for a terminal, or as Markdown for a pull request."""

import re
from collections.abc import Iterable, Iterator, Sequence

from aifactory_iac.checks.wording import listed
from aifactory_iac.cli.printing import table_text
from aifactory_iac.errors import printable
from aifactory_iac.review.wording import counted
from aifactory_iac.review.work_order import WorkOrder
from aifactory_iac.review.work_order.steps import steps
from aifactory_iac.review.work_order.switches import SwitchChange

_ROWS, _PARTS, _SWITCHES, _COMMANDS = 15, 60, 4, 12


class Terminal:
    def heading(self, text: str, level: int = 3) -> str:
        return f"{text}\n{('=' if level < 3 else '~') * len(text)}"

    def table(self, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
        return table_text(headings, ([_plain(cell) for cell in row] for row in rows))

    def code(self, lines: Sequence[str]) -> str:
        return "\n".join(f"    {printable(line)}" for line in lines)


class Markdown(Terminal):
    def heading(self, text: str, level: int = 3) -> str:
        return f"{'#' * level} {_escaped(text)}"

    def table(self, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
        titles = [heading.removeprefix(">") for heading in headings]
        rule = ["--:" if heading.startswith(">") else "---" for heading in headings]
        body = ([_escaped(_plain(cell)) for cell in row] for row in rows)
        return "\n".join(f"| {' | '.join(line)} |" for line in (titles, rule, *body))


def work_order_text(name: str, order: WorkOrder, style: Terminal, *, whole: bool) -> str:
    return "\n\n".join([style.heading(f"Work order for {name}", 2), *_blocks(order, style, whole)])


def _blocks(order: WorkOrder, style: Terminal, whole: bool) -> Iterator[str]:
    work = steps(order)
    titles = [step.title for step in work]
    configure = f"Configure {counted(len(order.switches), 'switch')}"
    if not work and not order.switches:
        yield "No part, device, cable, address or switch setting changes."
        return
    yield ". ".join([*titles, configure] if order.switches else titles) + "."
    if order.disruptive:
        yield style.heading("Disruptive")
        yield "\n".join(f"- {d.message}: {listed(d.devices)}." for d in order.disruptive)
    else:
        yield "Nothing here is disruptive."
    if order.growth:
        yield style.heading("Growth past the layout")
        yield order.growth.message
    for step in work:
        shown = step.rows if whole else step.rows[: _PARTS if step.by == "category" else _ROWS]
        yield style.heading(step.title)
        yield style.table(step.headings, map(step.cells, shown))
        if more := len(step.rows) - len(shown):
            yield f"And {more:,} more, which `--all` lists. In all: {step.tally}."
    if order.switches:
        yield style.heading(configure)
        yield from _switches(order.switches, style, whole)


def _switches(changes: Sequence[SwitchChange], style: Terminal, whole: bool) -> Iterator[str]:
    """Those with the same commands are shown together, and the disruptive ones first."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for change in sorted(changes, key=lambda change: not change.disruptive):
        install = [f"# install {change.release}"] if change.release else []
        alike.setdefault((*install, *change.commands), []).append(change.name)
    groups = list(alike.items())
    for lines, names in groups if whole else groups[:_SWITCHES]:
        yield f"{', '.join(names) if whole else listed(names)}:"
        more = 0 if whole else max(len(lines) - _COMMANDS, 0)
        yield style.code([*lines[:_COMMANDS], f"# and {more:,} more"] if more else lines)
    if not whole and (more := sum(len(names) for _, names in groups[_SWITCHES:])):
        yield f"And {counted(more, 'more switch')}, which `--all` lists."


def _plain(cell: object) -> str:
    return f"{cell:,}" if isinstance(cell, int) else printable(str(cell))


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<|&~$@#]", r"\\\g<0>", text)
