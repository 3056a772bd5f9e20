"""The command that writes a work order."""

import json
from pathlib import Path
from typing import Annotated

import typer

import aifactory_iac
from aifactory_iac.cli.common import AsJson, say
from aifactory_iac.cli.progress_bar import progress_bar
from aifactory_iac.errors import InputError

app = typer.Typer()


@app.command()
def diff(
    old: Annotated[
        str,
        typer.Argument(metavar="OLD", help="A site file, a Git revision of NEW, or REVISION:PATH."),
    ],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The site file.", readable=False)],
    as_json: AsJson = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="For a pull request.")] = False,
    whole: Annotated[bool, typer.Option("--all", help="Do not cut long lists short.")] = False,
) -> None:
    """Print the work order that turns one site into another; exit 1 if NEW is not valid."""
    from aifactory_iac.checks import validate
    from aifactory_iac.cli.work_order_text import Markdown, Terminal, work_order_text
    from aifactory_iac.emit.jobs import service_files
    from aifactory_iac.review.revisions import earlier_site
    from aifactory_iac.review.work_order import work_order

    if as_json and markdown:
        raise InputError("--json and --markdown both set the format", "Keep one.")
    site = aifactory_iac.load_site(new)
    with earlier_site(old, new) as earlier, progress_bar() as phase:
        before = aifactory_iac.plan_site(earlier, progress=phase(0, 0.2))
        after = aifactory_iac.plan_site(site, progress=phase(0.2, 0.4))
        # Only the new side is judged, so that the work order of a repair can be printed.
        verdict = validate(after, progress=phase(0.4, 0.7))
        order = work_order(before, after, service_files)
    if as_json:
        typer.echo(json.dumps(order, indent=2, default=vars))
    else:
        style = Markdown() if markdown else Terminal()
        typer.echo(work_order_text(site.name, order, style, whole=whole))
    for warning in after.warnings:
        say(f"warning: {warning}")
    verdict.require()
