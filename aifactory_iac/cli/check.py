"""The command that runs the proofs."""

import json
from collections.abc import Iterator, Sequence
from textwrap import fill
from typing import TYPE_CHECKING, Annotated

import typer

import aifactory_iac
from aifactory_iac.cli import printing
from aifactory_iac.cli.common import AsJson, SiteFile, progress_bar, say, warn
from aifactory_iac.common.errors import printable
from aifactory_iac.common.wording import counted
from aifactory_iac.plan import Plan

if TYPE_CHECKING:
    from aifactory_iac.checks.results import Proof

app = typer.Typer()

_PROBLEMS_SHOWN = 20


@app.command()
def check(
    site: SiteFile,
    as_json: AsJson = False,
    lose: Annotated[
        str | None,
        typer.Option(
            metavar="PART",
            help="Show what is cut off without this switch, or the cable on DEVICE:PORT.",
        ),
    ] = None,
) -> None:
    """Prove routing, isolation, bandwidth and redundancy; exit 1 if a proof fails."""
    from aifactory_iac.checks.validation import prove_without, validate

    with progress_bar() as phase:
        plan = aifactory_iac.plan_site(aifactory_iac.load_site(site), progress=phase(0, 0.35))
        verdict = validate(plan, quick=bool(lose), thorough=not lose, progress=phase(0.35, 1))
        proofs = list(verdict.proofs)
        if lose is not None:
            proofs = [*(proof for proof in proofs if not proof.passed), prove_without(plan, lose)]
    failed = [proof.name for proof in proofs if not proof.passed]
    if as_json:
        typer.echo(_json(plan, proofs))
    else:
        typer.echo("\n\n".join("\n".join(_lines(proof)) for proof in proofs))
    warn(plan)
    if failed:
        say(f"{plan.site.name} fails: {', '.join(failed)}.")
        raise typer.Exit(1)
    if lose is None:
        accepted = len(plan.site.accept)
        but = f", but for {counted(accepted, 'accepted finding')}" if accepted else ""
        say(f"{plan.site.name} passes every proof{but}.")


def _json(plan: Plan, proofs: Sequence["Proof"]) -> str:
    keys = ("name", "title", "passed", "summary", "problems", "notes", "figures")
    document = {
        "site": plan.site.name,
        "passed": all(proof.passed for proof in proofs),
        "proofs": [
            {key: getattr(proof, key) for key in keys}
            | {"findings": [fault.name for fault in proof.faults]}
            | {"accepted": [finding._asdict() for finding in proof.accepted]}
            for proof in proofs
        ],
    }
    return json.dumps(document, indent=2)


def _lines(proof: "Proof") -> Iterator[str]:
    verdict = "FAILED" if proof.faults else "accepted" if proof.accepted else "passed"
    yield printable(proof.title if proof.name == "departures" else f"{proof.title}: {verdict}")
    yield _paragraph(proof.summary)
    for fault in proof.faults[:_PROBLEMS_SHOWN]:
        yield printable(f"  ! {fault} [{fault.name}]" if fault.name else f"  ! {fault}")
    if len(proof.faults) > _PROBLEMS_SHOWN:
        yield f"  and {len(proof.faults) - _PROBLEMS_SHOWN:,} more, which --json lists"
    for _, message, reason in proof.accepted:
        yield from (printable(f"  - {message}"), printable(f"    Accepted: {reason}"))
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
