"""A work order for a terminal, or as Markdown for a pull request."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from aifactory_iac.cli.printing import table_text
from aifactory_iac.common.errors import printable, shortened
from aifactory_iac.common.wording import counted, listed
from aifactory_iac.plan.moves import LAST_TENANT, MoveKind
from aifactory_iac.review.rows import Row
from aifactory_iac.review.work_order import WorkOrder
from aifactory_iac.review.work_order.disruption import Disruption
from aifactory_iac.review.work_order.groups import group_sentences
from aifactory_iac.review.work_order.settings import FileChange, SettingChange
from aifactory_iac.review.work_order.steps import Step, steps, tenant_steps
from aifactory_iac.review.work_order.switches import SwitchChange
from aifactory_iac.review.work_order.tenants import NodeHandover, owner

_ROWS, _PARTS, _SWITCHES, _COMMANDS, _SETTINGS = 15, 60, 4, 12, 30


class Terminal:
    def text(self, text: str) -> str:
        return printable(text)

    def message(self, text: str) -> str:
        """One of our own, with keys between backticks."""
        return text

    def heading(self, text: str, level: int = 3) -> str:
        return f"{text}\n{('=' if level < 3 else '~') * len(text)}"

    def table(self, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
        return table_text(headings, ([_plain(cell) for cell in row] for row in rows))

    def code(self, lines: Sequence[str]) -> str:
        return "\n".join(f"    {printable(line)}" for line in lines)


class Markdown(Terminal):
    def escaped(self, text: str) -> str:
        return re.sub(r"[\\`*_\[\]<|&~$@#]", r"\\\g<0>", text)

    def text(self, text: str) -> str:
        return self.escaped(printable(text))

    def heading(self, text: str, level: int = 3) -> str:
        return f"{'#' * level} {self.escaped(text)}"

    def table(self, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
        titles = [heading.removeprefix(">") for heading in headings]
        rule = ["--:" if heading.startswith(">") else "---" for heading in headings]
        body = ([self.escaped(_plain(cell)) for cell in row] for row in rows)
        return "\n".join(f"| {' | '.join(line)} |" for line in (titles, rule, *body))


def work_order_text(name: str, order: WorkOrder, style: Terminal, *, whole: bool) -> str:
    return "\n\n".join(blocks_of(name, order, style, whole=whole))


def blocks_of(name: str, order: WorkOrder, style: Terminal, *, whole: bool) -> Iterator[str]:
    yield style.heading(f"Work order for {name}", 2)
    of_tenants, work = tenant_steps(order), steps(order, whole=whole)
    hand_over = f"Hand over {counted(len(order.handovers), 'node')}"
    configure = f"Configure {counted(len(order.switches), 'switch')}"
    hosts = {host for change in order.settings for host in change.hosts}
    names = {change.setting for change in order.settings}
    adjust = f"Change {counted(len(names), 'setting')} on {counted(len(hosts), 'host')}"
    rewrite = f"Update {counted(len(order.files), 'service config')}"
    parts = (
        *((step.title, step.rows) for step in of_tenants),
        (hand_over, order.handovers),
        *((step.title, step.rows) for step in work),
        (configure, order.switches),
        (adjust, order.settings),
        (rewrite, order.files),
    )
    titles = [title for title, changes in parts if changes]
    edited = f"Edited: {style.text(', '.join(order.edited))}."
    if groups := list(group_sentences(order.groups)):
        yield "\n".join(f"- {style.text(sentence)}" for sentence in groups)
    if not titles and not order.moves:
        yield "No part, device, cable, address or setting changes."
        if order.edited:
            yield f"{edited} That shows only in the reports, and in the inventory's fingerprint."
        return
    if titles:
        yield ". ".join(titles) + "."
    if order.edited:
        yield edited
    if order.rails and not order.stages:
        yield f"This is one stage of the rails' way into VRFs. {' '.join(order.rails.values())}"
    if order.disruptive:
        yield style.heading("Disruptive")
        yield "\n".join(f"- {style.text(_sentences(each))}" for each in order.disruptive)
    elif all(move["kind"] == MoveKind.RENAMED for move in order.moves):
        yield "Nothing here is disruptive."
    if order.moves:
        yield from _moves(order, style, whole)
    if order.growth:
        yield style.heading("Growth past the layout")
        yield style.message(order.growth.message)
    yield from _tables(of_tenants, style, whole)
    if any("name" in row["was"] for row in order.tenants.changed):
        yield "A renamed tenant keeps its nodes unwiped. Give another customer another id."
    if order.handovers:
        yield style.heading(hand_over)
        yield from _handovers(order.handovers, style, whole)
        if order.ends_sharing:
            yield LAST_TENANT
    yield from _tables(work, style, whole)
    if (of_tenants or order.handovers) and set(order.edited) <= {"tenants", "lock"} and not whole:
        switches = listed([switch.name for switch in order.switches]) or "none"
        yield f"The switches that change: {style.text(switches)}. `--all` lists every setting."
        return
    if order.switches:
        yield style.heading(configure)
        yield from _switches(order.switches, style, whole)
    if order.settings:
        yield style.heading(adjust)
        yield from _settings(order.settings, style, whole)
    if order.files:
        yield style.heading(rewrite)
        yield from _files(order.files, style, whole)


def _tables(work: Iterable[Step], style: Terminal, whole: bool) -> Iterator[str]:
    for step in work:
        shown = step.rows if whole else step.rows[: _PARTS if step.by == "category" else _ROWS]
        yield style.heading(step.title)
        yield style.table(step.headings, map(step.cells, shown))
        if more := len(step.rows) - len(shown):
            yield f"And {more:,} more, which `--all` lists. In all: {step.tally}."


def _handovers(handovers: Sequence[NodeHandover], style: Terminal, whole: bool) -> Iterator[str]:
    """Those that take the same steps are shown together."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for own in handovers:
        alike.setdefault((owner(own.leaves), owner(own.joins), *own.steps), []).append(own.node)
    groups = list(alike.items())[: None if whole else _ROWS]
    lines = (
        f"{(', '.join if whole else listed)(nodes)}, from {leaves} to {joins}: {'; '.join(work)}."
        for (leaves, joins, *work), nodes in groups
    )
    yield "\n".join(f"- {style.text(line)}" for line in lines)
    if more := len(handovers) - sum(len(nodes) for _, nodes in groups):
        yield f"And {counted(more, 'more node')}, which `--all` lists."
    commands = " or ".join(f"`{command}`" for command in handovers[0].commands.values())
    yield f"After `aifactory build`, {commands} takes these steps."


def _moves(order: WorkOrder, style: Terminal, whole: bool) -> Iterator[str]:
    """Cut short, one row stands for all that have its cause."""
    yield style.heading(f"Accept {counted(len(order.moves), 'change')} to the lock")
    alike: dict[object, list[Row]] = {}
    for number, move in enumerate(order.moves):
        alike.setdefault(number if whole else (move["kind"], move["why"]), []).append(move)
    groups = list(alike.values())[: None if whole else _ROWS]
    lines = []
    for first, *others in groups:
        more = f" The same holds for {counted(len(others), 'more row')}." if others else ""
        place = f"{first['file']}:{first['line']}"
        lines.append("- " + style.text(f"{place}: {first['what']}: {first['why']}.{more}"))
    yield "\n".join(lines)
    if more_moves := len(order.moves) - sum(map(len, groups)):
        yield f"And {more_moves:,} more, which `--all` lists."
    has_rails = any(stage["rails"] for stage in order.stages)
    rows = (
        (
            stage["stage"],
            stage["cables"],
            ", ".join(f"{n}% {network}" for network, n in stage["bandwidth_left_percent"].items())
            or "all",
            (", ".join if whole else listed)(stage["drain"]) or "nothing",
        )
        for stage in order.stages
    )
    if any(stage["cables"] for stage in order.stages) or not (order.handovers or has_rails):
        yield style.table((">stage", ">cables", "bandwidth left meanwhile", "drain"), rows)
    if has_rails:
        staged = (stage for stage in order.stages if stage["rails"])
        yield "\n".join(f"{own['stage']}. {' '.join(own['rails'].values())}" for own in staged)
    how = "`aifactory lock SITE --allow-moves` accepts all of it"
    yield f"{how}, and with `--stage N` the first N stages." if order.stages[1:] else f"{how}."


def _sentences(disruption: Disruption) -> str:
    devices, nodes = disruption.devices, disruption.nodes
    sentences = [f"{disruption.message}: {listed(devices)}.", disruption.cost]
    if not set(nodes) <= set(devices):
        sentences.append(f"Jobs may feel it on {counted(len(nodes), 'node')}: {listed(nodes)}.")
    return " ".join(filter(None, sentences))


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


def _settings(changes: Sequence[SettingChange], style: Terminal, whole: bool) -> Iterator[str]:
    """The disruptive ones first. Cut short, one row stands for all that differ only in numbers."""
    ordered = sorted(changes, key=lambda change: not change.effect)
    headings = ("setting", "was", "now", "on")
    if whole:
        yield style.table(headings, ((c.setting, *_values(c), ", ".join(c.hosts)) for c in ordered))
        return
    alike: dict[str, list[SettingChange]] = {}
    for change in ordered:
        alike.setdefault(re.sub(r"\d+", "", change.setting), []).append(change)
    rows = []
    for first, *others in list(alike.values())[:_SETTINGS]:
        values = (shortened(value, 36) for value in _values(first))
        hosts = "".join(first.hosts) if len(first.hosts) == 1 else counted(len(first.hosts), "host")
        rows.append((first.setting, *values, hosts, len(others) or ""))
    yield style.table((*headings, ">similar changes"), rows)
    if more := len(changes) - len(rows):
        yield f"And {more:,} more, which `--all` lists."


def _values(change: SettingChange) -> list[str]:
    """Of a list that gains or loses items, only those."""
    was, now = change.was, change.now
    if isinstance(was, list) and isinstance(now, list):
        gone, come = [x for x in was if x not in now], [x for x in now if x not in was]
        if (gone or come) and len(gone) < len(was):
            return [", ".join(["...", *map(_value, items)]) for items in (gone, come)]
    return [_value(was), _value(now)]


def _value(value: object) -> str:
    if isinstance(value, list) and value:
        return ", ".join(map(_value, value))
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def _files(changes: Sequence[FileChange], style: Terminal, whole: bool) -> Iterator[str]:
    """Cut short, only the disruptive ones show their lines."""
    ordered = sorted(changes, key=lambda change: (not change.effect, change.path))
    shown = ordered if whole else ordered[:_ROWS]
    rows = ((c.path, c.status, len(c.removed) or "", len(c.added) or "") for c in shown)
    yield style.table(("file", "is", ">lines out", ">lines in"), rows)
    if more := len(changes) - len(shown):
        yield f"And {more:,} more, which `--all` lists."
    for change in shown if whole else [each for each in shown if each.effect][:_SWITCHES]:
        most = None if whole else _COMMANDS // 2
        lines = [f"- {line}" for line in change.removed[:most]]
        lines += (f"+ {line}" for line in change.added[:most])
        if more := len(change.removed) + len(change.added) - len(lines):
            lines.append(f"# and {more:,} more")
        if lines:
            yield style.text(f"{change.path}:")
            yield style.code(lines if whole else [shortened(line, 200) for line in lines])


def _plain(cell: object) -> str:
    return f"{cell:,}" if isinstance(cell, int) else printable(str(cell))
