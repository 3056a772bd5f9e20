"""The commands that plan and build."""

import json
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import aifactory_iac
from aifactory_iac.cli import (
    architectures,
    asbuilt,
    bill,
    check,
    export,
    lab,
    lock,
    password,
    printing,
    review,
    workbook,
)
from aifactory_iac.cli.common import AsJson, SiteFile, progress_bar, say, warn
from aifactory_iac.common.errors import InputError
from aifactory_iac.common.wording import counted
from aifactory_iac.review.summary import summarize
from aifactory_iac.site.starter import site_path, starter, write_new

app = typer.Typer(
    help="Plan an NVIDIA AI factory from a short site file.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

for commands in (architectures, check, lock, review, bill, password, workbook, asbuilt):
    app.add_typer(commands.app)
app.add_typer(export.app, name="export")
app.add_typer(lab.app, name="lab")

_MOST_STALE_SHOWN = 20


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"aifactory {version('aifactory-iac')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print aifactory's version.")
    ] = False,
) -> None:
    pass


@app.command()
def init(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The site file.")] = Path(
        "site.yaml"
    ),
    name: Annotated[str, typer.Option(help="The site's name.")] = "site1",
    architecture: Annotated[str, typer.Option(help="An id from `aifactory list`.")] = "hgx-b300",
    units: Annotated[int, typer.Option(help="The size in scalable units.")] = 2,
    pulumi: Annotated[
        bool,
        typer.Option("--pulumi", help="Also write a Pulumi project. An existing FILE is kept."),
    ] = False,
    secrets: Annotated[
        bool,
        typer.Option("--secrets", help="Write only the files for the secrets of an existing FILE."),
    ] = False,
) -> None:
    """Write a commented site file to start from, and secrets.yml to fill in."""
    from aifactory_iac.outputs import secret_templates as forms

    path = site_path(file)
    is_kept = secrets or (pulumi and path.exists())
    site, text = (
        (aifactory_iac.load_site(path), "") if is_kept else starter(name, architecture, units)
    )
    files = {} if is_kept else {path: text}
    if pulumi and not secrets:
        from aifactory_iac.pulumi.project import project_files, this_environment

        files |= project_files(path, site.name, this_environment())
    needed = forms.secrets_of(aifactory_iac.plan_site(site))
    own = {path.with_name(forms.VAULT_FILE): forms.vault_text(needed)}
    if pulumi or path.with_name("Pulumi.yaml").exists():
        own[path.with_name(forms.STACK_SCRIPT)] = forms.stack_script(needed)
    # One that is there may have been filled in.
    files |= {form: text for form, text in own.items() if not form.exists()}
    if not files:
        remedy = "Move it aside. The playbook `aifactory.iac.preflight` lists what it lacks."
        raise InputError("it exists already", remedy, file=next(iter(own)))
    write_new(files)
    if secrets:
        say(f"Wrote {', '.join(map(str, files))}. The first lines say what to do.")
        return
    step = "pulumi stack init" if pulumi else f"aifactory build {shlex.quote(str(path))}"
    edit = "Then run" if is_kept else "Edit the site file, then run"
    say(f"Wrote {', '.join(map(str, files))}. {edit}: {step}")


@app.command()
def schema() -> None:
    """Print the site file's JSON Schema, for editors and linters."""
    from aifactory_iac.site.starter import site_schema

    typer.echo(json.dumps(site_schema(), indent=2))


@app.command()
def plan(site: SiteFile, as_json: AsJson = False) -> None:
    """Summarize a site, writing nothing; exit 1 if it is not valid."""
    from aifactory_iac.checks.validation import validate

    with progress_bar() as phase:
        planned = aifactory_iac.plan_site(aifactory_iac.load_site(site), progress=phase(0, 0.45))
        verdict = validate(planned, quick=True, progress=phase(0.45, 0.9))
        summary = summarize(planned)
    if as_json:
        typer.echo(json.dumps(asdict(summary), indent=2))
    else:
        typer.echo(printing.summary_text(summary))
    warn(planned)
    verdict.require()
    if verdict.left_out:
        say("At this size, bandwidth, failures, drains and cable reach are left to `build`.")


@app.command()
def build(
    site: SiteFile,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The output folder. Default: generated/ beside SITE."),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; exit 1 if DIR is out of date.")
    ] = False,
) -> None:
    """Prove the site, and write its configs, Ansible inventory, tables and report."""
    from aifactory_iac.cli.building import plan_and_build

    out = out or site.parent / "generated"
    planned, changes = plan_and_build(site, out, check=check)
    warn(planned)
    if not check and out.resolve() == (site.parent / "generated").resolve():
        lab.follow_build(site)
    if not changes:
        say(f"{out} is up to date.")
    elif check:
        stale = [
            *(f"remove {p}" for p in changes.removed),
            *(f"write {p}" for p in changes.written),
        ]
        say(f"{out} is out of date. `aifactory build` would:")
        for line in stale[:_MOST_STALE_SHOWN]:
            say(f"  {line}")
        if len(stale) > _MOST_STALE_SHOWN:
            say(f"  and change {len(stale) - _MOST_STALE_SHOWN:,} more")
        raise typer.Exit(1)
    else:
        say(
            f"Built {planned.site.name}: {counted(len(planned.switches), 'switch')},"
            f" {counted(len(planned.cables), 'link')}. {counted(len(changes.written), 'file')}"
            f" written, {len(changes.unchanged):,} unchanged, {len(changes.removed):,} removed."
        )
        say(f"To see the site, open {out / 'report.html'} in a browser.")
