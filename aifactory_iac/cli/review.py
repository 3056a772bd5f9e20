"""The commands that review a plan: `diff` and `show`."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import aifactory_iac
from aifactory_iac.cli.common import AsJson, Phase, SiteFile, progress_bar, say, warn
from aifactory_iac.cli.printing import table_text
from aifactory_iac.common.errors import InputError, printable
from aifactory_iac.plan import Plan
from aifactory_iac.review.rows import ranges
from aifactory_iac.site.starter import write_new

if TYPE_CHECKING:
    from aifactory_iac.checks.validation import Verdict
    from aifactory_iac.review.work_order import WorkOrder

app = typer.Typer()
_MOST_ROWS = 300
_LINKS_TO_SHARE = 50_000
_GENERATOR = b'<meta name="generator" content="aifactory">'
_TABLES = ("links", "addresses", "subnets", "devices", "paths")


@app.command()
def diff(
    old: Annotated[
        str,
        typer.Argument(
            metavar="OLD",
            help="A site file, a Git revision of NEW, or REVISION:PATH. Alone, a locked site file.",
        ),
    ],
    new: Annotated[
        Path | None, typer.Argument(metavar="NEW", help="The changed site file.", readable=False)
    ] = None,
    as_json: AsJson = False,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print Markdown, for a pull request.")
    ] = False,
    whole: Annotated[bool, typer.Option("--all", help="Do not cut long lists short.")] = False,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write the report, with the work marked."),
    ] = None,
    comment: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write a new FILE with a comment for GitHub."),
    ] = None,
) -> None:
    """Print the work order from OLD to NEW, or from a lock to its site; exit 1 if not valid."""
    from aifactory_iac.cli.pull_request import comment_text
    from aifactory_iac.cli.work_order_text import Markdown, Terminal, work_order_text
    from aifactory_iac.outputs.report import page
    from aifactory_iac.outputs.report.work import of_order

    if as_json and markdown:
        raise InputError("--json and --markdown both set the format", "Keep one.")
    file, earlier = (new, old) if new else (Path(old), None)
    with progress_bar() as phase:
        after, order, verdict = _reviewed(file, earlier, phase)
        if report:
            text = work_order_text(after.site.name, order, Markdown(), whole=whole)
            _write_report(report, page(after, verdict, of_order(order, text)))
        if comment:
            write_new({comment: comment_text(after.site.name, order, verdict.findings)})
    if as_json:
        typer.echo(json.dumps(order, indent=2, default=vars))
    else:
        style = Markdown() if markdown else Terminal()
        typer.echo(work_order_text(after.site.name, order, style, whole=whole))
    warn(after)
    verdict.require()


def _reviewed(file: Path, earlier: str | None, phase: Phase) -> tuple[Plan, "WorkOrder", "Verdict"]:
    """Only the new side is judged, so that the work order of a repair can be printed.

    Of a large site, a second process validates that, and then takes a share of the comparing.
    """
    from aifactory_iac.checks.validation import validate
    from aifactory_iac.cli.background import in_background
    from aifactory_iac.cli.sides import sides_of
    from aifactory_iac.outputs.jobs import service_files
    from aifactory_iac.review.work_order import Jobs, in_this_process, work_order
    from aifactory_iac.review.work_order.sharing import with_records_of

    with ExitStack() as running:
        with sides_of(file, earlier, phase(0, 0.2)) as (new, plan_old):
            is_large = len(new.cables) > _LINKS_TO_SHARE and (os.cpu_count() or 1) > 1
            start = in_background if is_large else in_this_process
            # Each process would otherwise make these indexes for itself.
            _ = new.cables_of, new.addresses_of, new.device
            judge = partial(validate, new, for_moves=bool(new.lock.moves))
            verdicts = cache(running.enter_context(start([judge])))
            old = plan_old(phase(0.2, 0.4))
        # That frees the lock, whose rows take as much memory as a plan.
        del plan_old
        old = with_records_of(new, old)

        def once_validated(jobs: Jobs) -> AbstractContextManager[Callable[[], list[Any]]]:
            verdicts()
            return start(jobs)

        order = work_order(old, new, service_files, start=once_validated, progress=phase(0.4, 1))
        return new, order, verdicts()[0]


def _write_report(file: Path, text: str) -> None:
    """It replaces only a report, so that a slip of the hand costs no site file."""
    remedy = "Name another file with --report."
    try:
        if file.exists() and (not file.is_file() or _GENERATOR not in file.read_bytes()):
            raise InputError("this exists, and is not a report of aifactory", remedy, file=file)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", remedy, file=file) from None


@app.command()
def workflow(site: SiteFile) -> None:
    """Write a GitHub Actions workflow that posts the work order on each pull request."""
    from aifactory_iac.cli.pull_request import workflow_for

    aifactory_iac.load_site(site)
    file, text = workflow_for(site)
    if file.exists():
        raise InputError("it exists already", "Delete it to have it written anew.", file=file)
    write_new({file: text})
    say(f"Wrote {file}. It installs aifactory from requirements.txt at the repository's top.")


@app.command()
def show(
    site: SiteFile,
    thing: Annotated[
        str,
        typer.Argument(
            metavar="THING",
            help="A device, DEVICE:PORT, cable label, address, prefix, rack, group or tenant.",
        ),
    ],
    other: Annotated[
        str | None,
        typer.Argument(metavar="NODE", help="A second node, to show the paths between the two."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say what something is, and what it connects to."""
    from aifactory_iac.review.lookup import look_between, look_up

    with progress_bar() as phase:
        plan = aifactory_iac.plan_site(aifactory_iac.load_site(site), progress=phase(0, 0.9))
        answer = look_up(plan, thing) if other is None else look_between(plan, thing, other)
    typer.echo(json.dumps(answer, indent=2) if as_json else "\n\n".join(_blocks(answer)))


def _blocks(answer: dict[str, Any]) -> Iterator[str]:
    facts = {key: value for key, value in answer.items() if key not in ("kind", *_TABLES) and value}
    yield "\n".join(f"{key:<18} {_text(value)}" for key, value in facts.items())
    for name, rows in ((name, answer[name]) for name in _TABLES if name in answer):
        if not rows:
            yield f"No {name}."
            continue
        columns = [key for key in rows[0] if any(row[key] is not None for row in rows)]
        cells = ([_text(row[key]) for key in columns] for row in rows[:_MOST_ROWS])
        yield table_text([key.replace("_", " ") for key in columns], cells)
        if len(rows) > _MOST_ROWS:
            yield f"And {len(rows) - _MOST_ROWS:,} more {name}, which --json lists."


def _text(value: Any) -> str:
    """A record is its name, then a line for each detail. A list of lists is a path."""
    match value:
        case None:
            return ""
        case dict():
            (_, name), *rest = value.items()
            details = (f"\n  {key.replace('_', ' '):<16} {_text(v)}" for key, v in rest if v)
            return f"{name}{''.join(details)}"
        case [list(), *_]:
            hops = (f"{first} (or {len(r):,} more)" if r else first for first, *r in value)
            return " > ".join(hops)
        case [int(), *_]:
            return ranges(value)
        case list():
            return ", ".join(map(_text, value))
    return printable(str(value))
