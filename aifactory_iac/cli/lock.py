"""The command that records a plan as built."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import aifactory_iac
from aifactory_iac.cli.common import SiteFile, progress_bar, say, warn
from aifactory_iac.common.errors import InputError
from aifactory_iac.common.wording import counted, listed
from aifactory_iac.plan import Plan
from aifactory_iac.plan.moves import LAST_TENANT, RAIL_STEPS, MoveKind, tally
from aifactory_iac.site.lock import Lock, lock_folder, lock_from_output, lock_of

if TYPE_CHECKING:
    from aifactory_iac.checks.validation import Verdict


app = typer.Typer()

_MOST_FINDINGS_SHOWN = 200
_MOST_LINKS_SHOWN = 20


@app.command()
def lock(
    site: SiteFile,
    from_output: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Lock what this output folder says was built."),
    ] = None,
    allow_moves: Annotated[
        bool,
        typer.Option("--allow-moves", help="Accept the moves that `aifactory diff SITE` lists."),
    ] = False,
    stage: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, help="With --allow-moves, accept only the first N stages."
        ),
    ] = None,
) -> None:
    """Record the plan as built, so that nothing in it moves until you accept the move."""
    from aifactory_iac.checks.validation import validate
    from aifactory_iac.outputs.lock import lock_files, write_lock
    from aifactory_iac.planner import plan_next, plan_with_moves, require_no_moves

    if stage and not allow_moves:
        raise InputError(
            "--stage says how many stages of the moves to accept", "Add --allow-moves."
        )
    loaded, folder = aifactory_iac.load_site(site), lock_folder(site)
    if folder == site:
        raise InputError("its lock would have the same name", "Rename it to site.yaml.", file=site)
    with progress_bar() as phase:
        phase(0, 0.4)("reading the lock", 0)
        held = lock_from_output(from_output) if from_output else lock_of(loaded)
        if allow_moves and not from_output:
            plan = plan_next(loaded, held, stages=stage, progress=phase(0, 0.4))
        else:
            plan = plan_with_moves(loaded, held, stages=stage, progress=phase(0, 0.4))
        is_unrelated = sum(m.kind is MoveKind.REMOVED for m in plan.lock.moves) >= len(held.devices)
        if from_output and (is_unrelated or not allow_moves):
            _require_as_built(plan)
        elif not allow_moves:
            require_no_moves(plan)
        verdict = validate(plan, for_moves=True, progress=phase(0.4, 0.9))
        # What is built is recorded as it is, sound or not.
        if not from_output or verdict.broken:
            verdict.require()
        phase(0.9, 1)("writing the lock", 0)
        files = list(lock_files(plan, held))
        if from_output and folder.exists() and not allow_moves:
            _require_same(folder, {file.path: file.text for file in files})
        is_new = write_lock(folder, files)
    warn(plan, is_locked=True)
    for line in _report(plan, folder, verdict, is_new=is_new):
        say(line)
    for line in _not_built(plan, held) if from_output else ():
        say(line)
    if from_output and plan.lock.postponed:
        say(_gain(plan, verdict))


def _require_as_built(plan: Plan) -> None:
    for what, why, (file, line) in (move[1:4] for move in plan.lock.moves):
        remedy = "Lock with the site file that built this folder, and make your change afterwards."
        raise InputError(f"{what}: {why}", remedy, file=file, line=line)


def _require_same(folder: Path, texts: dict[str, str]) -> None:
    for file in folder.glob("*.csv"):
        if not set(file.read_bytes().splitlines()) <= set(
            texts.get(file.name, "").encode().splitlines()
        ):
            cause = "the site is locked already, and not as those tables have it"
            raise InputError(cause, "To replace the lock, add --allow-moves.", file=file)


def _report(plan: Plan, folder: Path, verdict: "Verdict", *, is_new: bool) -> Iterator[str]:
    built, site = plan.with_absent, shlex.quote(str(plan.site.document.file))
    if plan.lock.moves:
        yield f"Accepted: {tally(plan.lock.moves)}."
    if is_new:
        things = ((built.devices, "device"), (built.cables, "link"), (built.addresses, "address"))
        counts = ", ".join(counted(len(rows), noun) for rows, noun in things)
        yield f"Locked {plan.site.name}: {counts}. Commit {folder} with the site file."
    else:
        yield f"{folder} is up to date."
    if len(stages := plan.lock.stages) > 1:
        yield (
            f"That is {len(stages)} stages at once, which interrupts traffic. For a site in"
            " service, restore the lock from Git and accept one at a time, with `--stage 1`."
        )
    elif stages and (step := stages[0].overlay):
        yield " ".join(RAIL_STEPS[step])
    if len(stages) == 1 and set(stages[0].drain) - {own.node for own in plan.lock.handovers}:
        yield f"Have {listed(stages[0].drain)} drained before the work starts."
    if plan.lock.handovers:
        how = "Build, and hand over with the playbook `aifactory.iac.handover` or `pulumi up`."
        yield how if plan.tenants else LAST_TENANT
    if any(move.kind in (MoveKind.REPLACED, MoveKind.MOVED) for move in plan.lock.moves):
        yield "Replace or move one switch at a time, and drain it first."
    if plan.lock.settings.between_stages or plan.lock.overlay.is_under_way:
        yield f"More stages remain. Once this one is done, `aifactory diff {site}` lists them."
    for name in verdict.stale:
        yield f"The site no longer has the finding {name}. Remove it from `accept`."
    if faults := [fault for proof in verdict.proofs for fault in proof.faults]:
        yield "As it is built, the site fails these proofs:"
        yield from (f"  {fault}" for fault in faults[:_MOST_FINDINGS_SHOWN])
        yield "To build it as it is, add this to the site file:"
        yield "accept:"
        yield from (f"  {f.name}: built that way" for f in faults[:_MOST_FINDINGS_SHOWN])


def _not_built(plan: Plan, tables: Lock) -> Iterator[str]:
    built = {(plan.lock.names.get(row.a_device.lower()), row.a_port) for row in tables.cables}
    new = [cable for cable in plan.cables if cable.a_end not in built]
    if new:
        yield (
            f"The site now has {counted(len(new), 'link')} that those tables lack. They are locked"
            " too, so lay them before you apply the configs:"
        )
        yield from (f"  {c.label} to {c.b_device}:{c.b_port}" for c in new[:_MOST_LINKS_SHOWN])
    if more := new[_MOST_LINKS_SHOWN:]:
        yield f"  and {len(more):,} more, which the next build adds to plan/cables.csv"


def _gain(plan: Plan, verdict: "Verdict") -> str:
    from aifactory_iac.checks.validation import validate
    from aifactory_iac.planner import plan_next

    moved = plan_next(plan.site, lock_of(plan.site))
    failing = {proof.title.lower() for proof in verdict.proofs if proof.faults or proof.accepted}
    after = validate(moved, for_moves=True).proofs
    mended = failing - {proof.title.lower() for proof in after if proof.faults or proof.accepted}
    more = counted(len(moved.switches) - len(plan.switches), "more switch")
    gain = f"It would then pass the proof of {' and '.join(sorted(mended))}. " if mended else ""
    cables = counted(plan.lock.postponed, "cable")
    return (
        f"To be as the design has it, the site needs {more}, and {cables} must move."
        f" {gain}`aifactory diff {shlex.quote(str(plan.site.document.file))}` shows the work."
    )
