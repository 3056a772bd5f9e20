"""The command that runs the proofs."""

import json
from collections.abc import Iterator, Sequence
from textwrap import fill
from typing import TYPE_CHECKING, Annotated

import typer

import aifactory_iac
from aifactory_iac.cli import printing
from aifactory_iac.cli.common import AsJson, SiteFile, say
from aifactory_iac.cli.progress_bar import Phase, progress_bar
from aifactory_iac.errors import printable
from aifactory_iac.plan import Plan

if TYPE_CHECKING:
    from aifactory_iac.checks.proofs import Proof

app = typer.Typer()

_PROBLEMS_SHOWN = 20
# Past this, reading each config would take longer than all the rest.
_MOST_CONFIGS_READ = 4000


@app.command()
def check(
    site: SiteFile,
    as_json: AsJson = False,
    lose: Annotated[
        str | None,
        typer.Option(metavar="PART", help="Only lose this switch, or the cable on DEVICE:PORT."),
    ] = None,
) -> None:
    """Prove bandwidth, isolation and redundancy; exit 1 if a proof fails."""
    from aifactory_iac.checks.proofs import losing
    from aifactory_iac.intent.nvue.vetting import vet_overrides

    with progress_bar() as phase:
        plan = aifactory_iac.plan_site(aifactory_iac.load_site(site), progress=phase(0, 0.35))
        vet_overrides(plan)
        proofs = _every_proof(plan, phase) if lose is None else [losing(plan, lose)]
    failed = [proof.name for proof in proofs if not proof.passed]
    if as_json:
        typer.echo(_json(plan, proofs))
    else:
        typer.echo("\n\n".join("\n".join(_lines(proof)) for proof in proofs))
    for warning in plan.warnings:
        say(f"warning: {warning}")
    if failed:
        say(f"{plan.site.name} fails: {', '.join(failed)}.")
        raise typer.Exit(1)
    if lose is None:
        say(f"{plan.site.name} passes every proof.")


def _every_proof(plan: Plan, phase: Phase) -> list["Proof"]:
    from aifactory_iac.checks.proofs import Proof, prove

    findings = aifactory_iac.check_plan(plan, progress=phase(0.35, 0.7))
    problems = tuple(f"{name}: {message}" for name, message in findings)
    summary = f"Ports, rails, addresses, racks and overrides are {'not ' if problems else ''}sound."
    phase(0.7, 1)("proving", 0)
    return [
        Proof("invariants", "Invariants", summary, problems=problems),
        *prove(plan, every_config=len(plan.ethernet_switches) <= _MOST_CONFIGS_READ),
    ]


def _json(plan: Plan, proofs: Sequence["Proof"]) -> str:
    keys = ("name", "title", "passed", "summary", "problems", "notes", "figures")
    document = {
        "site": plan.site.name,
        "passed": all(proof.passed for proof in proofs),
        "proofs": [{key: getattr(proof, key) for key in keys} for proof in proofs],
    }
    return json.dumps(document, indent=2)


def _lines(proof: "Proof") -> Iterator[str]:
    verdict = "passed" if proof.passed else "FAILED"
    yield printable(proof.title if proof.name == "departures" else f"{proof.title}: {verdict}")
    yield _paragraph(proof.summary)
    yield from (f"  ! {printable(problem)}" for problem in proof.problems[:_PROBLEMS_SHOWN])
    if len(proof.problems) > _PROBLEMS_SHOWN:
        yield f"  and {len(proof.problems) - _PROBLEMS_SHOWN:,} more, which --json lists"
    if proof.table.rows:
        rows = ([printable(cell) for cell in row] for row in proof.table.rows)
        table = printing.table_text(proof.table.headings, rows)
        yield from ("", *(f"  {line}" for line in table.splitlines()))
    if proof.notes:
        yield from ("", *map(_paragraph, proof.notes))


def _paragraph(text: str) -> str:
    indent = "  "
    return fill(
        printable(text),
        100,
        initial_indent=indent,
        subsequent_indent=indent,
        break_on_hyphens=False,
    )
