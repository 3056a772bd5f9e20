"""The command that writes the installers' workbook."""

from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

import aifactory_iac
from aifactory_iac.cli.common import SiteFile, progress_bar, say
from aifactory_iac.common.wording import counted

app = typer.Typer()


class Paper(StrEnum):
    A4 = "a4"
    LETTER = "letter"


@app.command()
def workbook(
    site: SiteFile,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The file to write. Default: NAME-cabling.xlsx beside SITE."
        ),
    ] = None,
    pod: Annotated[
        list[int] | None, typer.Option(metavar="N", help="Only this pod's racks. Repeatable.")
    ] = None,
    rack: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this rack. Repeatable.")
    ] = None,
    paper: Annotated[
        Paper,
        typer.Option(case_sensitive=False, help="The paper size of the pages and the labels."),
    ] = Paper.A4,
) -> None:
    """Write the installers' cable schedule and labels as an Excel workbook."""
    from aifactory_iac.checks.proofs.cable_reach import too_long
    from aifactory_iac.checks.validation import require_valid
    from aifactory_iac.outputs.workbook import write_workbook
    from aifactory_iac.review.cable_schedule import chosen_racks

    with progress_bar() as phase:
        plan = aifactory_iac.plan_site(aifactory_iac.load_site(site), progress=phase(0, 0.1))
        racks = chosen_racks(plan, pod or (), rack or ())
        require_valid(plan, phase(0.1, 0.2))
        out = out or site.parent / f"{plan.slug}-cabling.xlsx"
        links = write_workbook(plan, out, racks, paper, phase(0.2, 1))
    for _, example in islice(too_long(plan), 1):
        say(f"warning: {example}. For all such links, run: aifactory check")
    say(f"Wrote {out}: {counted(links, 'link')} of {counted(len(racks), 'rack')}.")
