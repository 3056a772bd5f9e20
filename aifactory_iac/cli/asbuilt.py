"""The commands that read what was cabled."""

import json
import os
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import aifactory_iac
from aifactory_iac.cli.common import AsJson, SiteFile, progress_bar
from aifactory_iac.common.errors import InputError, printable

app = typer.Typer()


@app.command()
def verify(
    site: SiteFile,
    lldp: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            readable=False,
            help="The folder that the playbook aifactory.iac.cables wrote.",
        ),
    ] = None,
    ibnetdiscover: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", readable=False, help="One InfiniBand fabric's dump. Repeatable."
        ),
    ] = None,
    device: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this device's cables. Repeatable."),
    ] = None,
    flaps: Annotated[
        int,
        typer.Option(
            min=1, metavar="N", help="Report a link that went down or up N times or more."
        ),
    ] = 20,
    as_json: AsJson = False,
) -> None:
    """Compare what was cabled with the plan; exit 1 if they differ."""
    from aifactory_iac.asbuilt import text, verification

    if not (lldp or ibnetdiscover):
        raise InputError(
            "there is nothing to compare", "Add `--lldp DIR` or `--ibnetdiscover FILE`."
        )
    _require_dumps(ibnetdiscover or ())
    with progress_bar() as phase:
        plan = aifactory_iac.plan_site(aifactory_iac.load_site(site), progress=phase(0, 0.15))
        dumps, progress = ibnetdiscover or (), phase(0.15, 1)
        verdict = verification.verify(
            plan, lldp, dumps, devices=device or (), flaps=flaps, progress=progress
        )
    if as_json:
        findings = [finding._asdict() for finding in verdict.findings]
        typer.echo(json.dumps(vars(verdict) | {"findings": findings}, indent=2))
    else:
        _print(text.verdict_lines(verdict))
    if verdict.findings:
        raise typer.Exit(1)


@app.command()
def inspect(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", readable=False, help="Output of ibnetdiscover.")
    ],
    as_json: AsJson = False,
) -> None:
    """Describe an InfiniBand fabric that has no site file."""
    from aifactory_iac.asbuilt import inspection, text

    _require_dumps([file])
    with progress_bar():
        fabric = inspection.inspect(file)
    if as_json:
        typer.echo(json.dumps(asdict(fabric), indent=2))
    else:
        _print(text.inspection_lines(fabric))


def _require_dumps(files: Iterable[Path]) -> None:
    for file in files:
        if not os.access(file, os.F_OK):
            remedy = "Run `ibnetdiscover > FILE` on a host of the fabric."
            raise InputError("there is no such file", remedy, file=file)


def _print(lines: Iterable[str]) -> None:
    """A neighbour chooses its own name, and must not steer the terminal with it."""
    typer.echo("\n".join(map(printable, lines)).rstrip())
