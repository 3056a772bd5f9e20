"""The command that prints what to order."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Annotated

import typer

import aifactory_iac
from aifactory_iac.cli.common import AsJson, SiteFile, progress_bar, warn
from aifactory_iac.cli.printing import table_text
from aifactory_iac.common.errors import InputError, printable, quoted, suggest
from aifactory_iac.plan import Plan

if TYPE_CHECKING:
    from aifactory_iac.review.bill import Line

app = typer.Typer()
_WIDTH = 100


@app.command()
def bill(
    site: SiteFile,
    group: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this compute group's share.")
    ] = None,
    shared: Annotated[bool, typer.Option("--shared", help="Only what the groups share.")] = False,
    since: Annotated[
        str | None,
        typer.Option(metavar="OLD", help="Only what to add to OLD: a site file or a Git revision."),
    ] = None,
    since_lock: Annotated[
        bool, typer.Option("--since-lock", help="Only what to add to the site as it is locked.")
    ] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print what to order: for the site, a compute group or a growth step."""
    from aifactory_iac.checks.validation import validate
    from aifactory_iac.cli.sides import sides_of
    from aifactory_iac.outputs.tables import csv_text
    from aifactory_iac.review.bill import SHARED, Line, bill_by_group, bill_of, more_in

    _one_at_most({"--csv": as_csv, "--json": as_json})
    given = {"--group": group is not None, "--shared": shared, "--since": since is not None}
    _one_at_most(given | {"--since-lock": since_lock})
    with progress_bar() as phase:
        if since is not None or since_lock:
            with sides_of(site, since, phase(0, 0.2)) as (plan, plan_old):
                lines = more_in(plan, than=plan_old(phase(0.2, 0.4)))
        else:
            plan = aifactory_iac.plan_site(aifactory_iac.load_site(site), progress=phase(0, 0.4))
            if group is not None:
                _require_group(plan, group, site)
            lines = bill_by_group(plan)[group or SHARED] if group or shared else bill_of(plan)
        # Nobody should order for a plan that `build` refuses.
        validate(plan, for_moves=bool(plan.lock.moves), progress=phase(0.4, 1)).require()
    if as_csv:
        typer.echo(csv_text(Line._fields, lines), nl=False)
    elif as_json:
        typer.echo(json.dumps({"lines": [line._asdict() for line in lines]}, indent=2))
    else:
        typer.echo("\n\n".join(_blocks(lines)) or "Nothing to order.")
    warn(plan)


def _one_at_most(options: dict[str, bool]) -> None:
    if len(given := [name for name, is_given in options.items() if is_given]) > 1:
        raise InputError(f"{given[0]} and {given[1]} cannot be used together", "Keep one.")


def _require_group(plan: Plan, name: str, file: Path) -> None:
    if name not in plan.compute_group:
        cause = f"the site has no compute group {quoted(name)}"
        raise InputError(cause, suggest(name, plan.compute_group), file=file)


def _blocks(lines: Sequence["Line"]) -> Iterator[str]:
    if not lines:
        return
    rows = (
        (line.to_order, line.quantity, line.part, _number(line), _one_line(line.description))
        for line in lines
    )
    yield table_text((">to order", ">in all", "part", "order number", "description"), rows)
    for title, texts in (
        ("Still to choose", [(line.part, line.choose) for line in lines if line.to_order]),
        ("Notes", [(line.part, line.note) for line in lines]),
        ("Sources", [(line.part, line.source) for line in lines]),
    ):
        parts: dict[str, dict[str, None]] = {}
        for part, text in texts:
            parts.setdefault(_one_line(text), {})[part] = None
        if items := [_item(f"{', '.join(own)}: {text}") for text, own in parts.items() if text]:
            yield "\n".join([title, "~" * len(title), *items])


def _number(line: "Line") -> str:
    return line.order_number or ("(to choose)" if line.to_order else "(included)")


def _item(text: str) -> str:
    return fill(text, _WIDTH, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))
