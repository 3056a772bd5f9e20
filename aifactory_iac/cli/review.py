"""The commands that review a plan: `diff` and `show`."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

import aifactory_iac
from aifactory_iac.cli.common import AsJson, SiteFile, progress_bar, say, warn
from aifactory_iac.cli.printing import table_text
from aifactory_iac.common.errors import InputError, printable
from aifactory_iac.review.rows import ranges
from aifactory_iac.site.starter import write_new

app = typer.Typer()
_MOST_ROWS = 300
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
    from aifactory_iac.cli.comparing import compare
    from aifactory_iac.cli.pull_request import comment_text
    from aifactory_iac.cli.sides import sides_of
    from aifactory_iac.cli.work_order_text import Markdown, Terminal, work_order_text
    from aifactory_iac.outputs.report import page
    from aifactory_iac.outputs.report.work import of_order

    if as_json and markdown:
        raise InputError("--json and --markdown both set the format", "Keep one.")
    file, earlier = (new, old) if new else (Path(old), None)
    with progress_bar() as phase, sides_of(file, earlier, phase(0, 0.3)) as sides:
        after, (order, verdict) = sides.new, compare(sides, phase)
        if report:
            text = work_order_text(after.site.name, order, Markdown(), whole=whole)
            _write_report(report, page(after, verdict, of_order(order, text)))
        if comment:
            write_new({comment: comment_text(after.site.name, order, verdict.findings)})
    if as_json:
        _print_json(order)
    else:
        style = Markdown() if markdown else Terminal()
        typer.echo(work_order_text(after.site.name, order, style, whole=whole))
    warn(after)
    verdict.require()


def _print_json(document: object) -> None:
    """Bit by bit, since that of a renumbered site has hundreds of megabytes."""
    pieces = json.JSONEncoder(indent=2, default=vars).iterencode(document)
    while text := "".join(islice(pieces, 10_000)):
        typer.echo(text, nl=False)
    typer.echo()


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
