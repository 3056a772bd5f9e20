"""The one answer to whether a site is valid, for every command and for both engines."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, cast
from weakref import WeakKeyDictionary

from aifactory_iac.checks.configs import MOST_CONFIGS_READ
from aifactory_iac.checks.context import CheckContext
from aifactory_iac.checks.overrides import check_overrides
from aifactory_iac.checks.proofs.failures import losing
from aifactory_iac.checks.proofs.tenants import prove_tenants
from aifactory_iac.checks.results import Accepted, Fault, Proof, finding_name
from aifactory_iac.common.errors import BrokenPlanError, Finding, InputError
from aifactory_iac.common.plugins import Plugin, PluginKind
from aifactory_iac.common.progress import Progress, unobserved
from aifactory_iac.plan import Plan
from aifactory_iac.site.lock.rows import Table

# Up to these sizes, the work adds little to a command's time.
_MOST_CONFIGS_READ_IF_THOROUGH = 4000
_MOST_LINKS_IF_QUICK = 20_000

# These follow packets over the links that `routing` leaves.
_FLOWS = ("oversubscription", "bisection", "bandwidth", "failures", "maintenance")
_SLOW = (*_FLOWS, "reach", "departures")
_ORDER = ("invariants", "rules", "routing", "isolation", *_SLOW)
_LOWER_IN_A_STAGE = ("oversubscription", "bisection", "bandwidth", "failures")
_PINNED_IN = {"racks": Table.DEVICES, "numbers": Table.DEVICES, "addresses": Table.ADDRESSES}
# The share of the time that goes to the invariants.
_INVARIANTS = 0.4


class Verdict(NamedTuple):
    proofs: tuple[Proof, ...]
    left_out: tuple[str, ...] = ()
    """The slow proofs, if a quick answer was asked for."""
    broken: tuple[Finding, ...] = ()
    """The invariants that fail. Nothing else is tried then."""
    stale: tuple[str, ...] = ()
    """The entries of `accept` that the site has no finding for."""

    @property
    def findings(self) -> list[Finding]:
        """Why the site is not valid. What only follows from dead links is left out."""
        failed = [proof for proof in self.proofs if not proof.passed]
        if any(proof.name == "routing" for proof in failed):
            failed = [proof for proof in failed if proof.name not in _FLOWS]
        found = (Finding(p.name, f"{fault} [{fault.name}]") for p in failed for fault in p.faults)
        return list(self.broken or found)

    def require(self) -> None:
        if findings := self.findings:
            faults = (fault for proof in self.proofs for fault in proof.faults)
            raise BrokenPlanError(findings, next(faults).name)


_verdicts: WeakKeyDictionary[Plan, Verdict] = WeakKeyDictionary()


def validate(
    plan: Plan,
    *,
    quick: bool = False,
    thorough: bool = False,
    for_moves: bool = False,
    progress: Progress = unobserved,
) -> Verdict:
    """Raises `InputError` for what is wrong with the site file as it is written.

    Of a large site, `quick` leaves out the slow proofs, and `thorough` reads more configs.
    `for_moves` lets the site file accept findings that the plan's moves would end.
    """
    if plan in _verdicts and not thorough:
        return _verdicts[plan]
    check_overrides(plan)
    most = _MOST_CONFIGS_READ_IF_THOROUGH if thorough else MOST_CONFIGS_READ
    context = CheckContext(plan, most, lambda step, done: progress(step, done * _INVARIANTS))
    left_out = _SLOW if quick and len(plan.cables) > _MOST_LINKS_IF_QUICK else ()
    reasons = {name.lower(): reason for name, reason in plan.site.accept.items()}
    checks = plan.site.find_plugins(PluginKind.CHECK)
    proofs: list[Proof] = []
    for name in (name for name in dict.fromkeys((*_ORDER, *checks)) if name not in left_out):
        proof = _run(checks[name], context)
        proofs.append(_accepting(proof, _of_a_stage(plan, proof) | reasons))
        if context.broken:
            _blame_a_pin(plan, context.broken)
            return Verdict(tuple(proofs), broken=tuple(context.broken))
        if name == "isolation" and plan.tenants:
            proofs.append(_accepting(prove_tenants(context.matrix), reasons))
        progress("proving", _INVARIANTS + (1 - _INVARIANTS) * min(len(proofs) / len(checks), 1))
    verdict = Verdict(tuple(proofs), left_out, stale=tuple(_stale(plan, proofs, left_out)))
    # An entry that outlived its finding would let the same fault back in unseen.
    if verdict.stale and not (verdict.findings or for_moves):
        remedy = "Remove this line. `aifactory check` names each finding."
        raise plan.site.error(("accept", verdict.stale[0]), "the site has no such finding", remedy)
    if not (left_out or thorough or for_moves):
        _verdicts[plan] = verdict
    return verdict


def require_valid(plan: Plan, progress: Progress = unobserved) -> None:
    """What holds before any file is written, or any device changed."""
    validate(plan, progress=progress).require()


def check_plan(plan: Plan, *, progress: Progress = unobserved) -> list[Finding]:
    """All that keeps a site from being built. None means that it is valid.

    Raises `InputError` for what is wrong with the site file as it is written.
    """
    return validate(plan, progress=progress).findings


def prove_without(plan: Plan, part: str) -> Proof:
    """What one more switch or cable cuts off, on top of the drains and dead links of today."""
    return losing(CheckContext(plan).links_in_service, part)


def _run(check: Plugin, context: CheckContext) -> Proof:
    name = check.entry_point.name
    with check.loaded() as prove:
        proof = prove(context)
        if check.is_builtin:
            return cast(Proof, proof)._replace(name=name)
        if not isinstance(proof, Proof):
            raise check.error("does not return a Proof")
        # Each finding's name starts with its check's, so that `accept` cannot mistake it.
        faults = (Fault(finding_name(name, f.name or "all"), str(f.message)) for f in proof.faults)
        return Proof(str(proof.title), str(proof.summary), tuple(faults), name=name)


def _accepting(proof: Proof, reasons: Mapping[str, str]) -> Proof:
    faults = tuple(fault for fault in proof.faults if fault.name.lower() not in reasons)
    accepted = tuple(
        Accepted(name, message, reasons[name.lower()])
        for name, message, *_ in proof.faults
        if name.lower() in reasons
    )
    return proof._replace(faults=faults, accepted=accepted)


def _of_a_stage(plan: Plan, proof: Proof) -> dict[str, str]:
    """Accepting a stage is accepting its lower bandwidth. Each such finding is still listed."""
    if not (plan.lock.settings.between_stages and proof.name in _LOWER_IN_A_STAGE):
        return {}
    lower = (fault.name.lower() for fault in proof.faults if not fault.is_outage)
    return dict.fromkeys(lower, "the lock is between two stages of a move")


def _blame_a_pin(plan: Plan, broken: Sequence[Finding]) -> None:
    """The formula keeps the invariants, so a row that departs from it is the cause."""
    for check, message in broken if plan.lock.pins else ():
        tables = _PINNED_IN.get(check, Table.CABLES), *Table
        keys = ((table, word) for table in tables for word in re.findall(r"[\w-]+", message))
        if row := next(filter(None, map(plan.lock.pins.get, keys)), None):
            remedy = "Correct the row, or delete it to have it planned anew."
            raise InputError(f"with this row, {message}", remedy, file=row.file, line=row.line)


def _stale(plan: Plan, proofs: Sequence[Proof], left_out: Sequence[str]) -> Iterator[str]:
    found = {own.name.lower() for proof in proofs for own in proof.accepted}
    for name in plan.site.accept:
        if name.lower() not in found and name.lower().partition("/")[0] not in left_out:
            yield name
