"""The one answer to whether a site is valid, for every command and for both engines."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

from aifactory_iac.checks.configs import Configs
from aifactory_iac.checks.invariants import broken_invariants
from aifactory_iac.checks.overrides import check_overrides
from aifactory_iac.checks.proofs import FLOWS, SLOW, prove
from aifactory_iac.checks.results import Accepted, Fault, Proof
from aifactory_iac.checks.rules import broken_rules
from aifactory_iac.common.errors import BrokenPlanError, Finding
from aifactory_iac.common.progress import Progress, unobserved
from aifactory_iac.plan import Plan
from aifactory_iac.planner.floor import floor_of
from aifactory_iac.planner.optics.parts import Stock

# Up to these sizes, the work adds little to a command's time.
_MOST_CONFIGS_READ = 32
_MOST_CONFIGS_READ_IF_THOROUGH = 4000
_MOST_LINKS_IF_QUICK = 20_000
_QUICK_PROOFS = 2
# The share of the time that goes to the invariants.
_INVARIANTS = 0.4


class Verdict(NamedTuple):
    proofs: tuple[Proof, ...]
    left_out: tuple[str, ...] = ()
    """The slow proofs, if a quick answer was asked for."""
    broken: tuple[Finding, ...] = ()
    """The invariants that fail. Nothing else is tried then."""

    @property
    def findings(self) -> list[Finding]:
        """Why the site is not valid. What only follows from dead links is left out."""
        failed = [proof for proof in self.proofs if not proof.passed]
        if any(proof.name == "routing" for proof in failed):
            failed = [proof for proof in failed if proof.name not in FLOWS]
        found = (Finding(p.name, f"{fault} [{fault.name}]") for p in failed for fault in p.faults)
        return list(self.broken or found)

    def require(self) -> None:
        if findings := self.findings:
            faults = (fault for proof in self.proofs for fault in proof.faults)
            raise BrokenPlanError(findings, next(faults).name)


_verdicts: WeakKeyDictionary[Plan, Verdict] = WeakKeyDictionary()


def validate(
    plan: Plan, *, quick: bool = False, thorough: bool = False, progress: Progress = unobserved
) -> Verdict:
    """Raises `InputError` for what is wrong with the site file as it is written.

    Of a large site, `quick` leaves out the slow proofs, and `thorough` reads more configs.
    """
    if plan in _verdicts and not thorough:
        return _verdicts[plan]
    check_overrides(plan)
    # Every command refuses the same site files, whether or not it uses the floor and the parts.
    floor_of(plan)
    Stock(plan.site)
    broken = broken_invariants(plan, progress=lambda step, done: progress(step, done * _INVARIANTS))
    proofs = [_invariants(broken)]
    if broken:
        return Verdict(tuple(proofs), broken=tuple(broken))
    is_cut_short = quick and len(plan.cables) > _MOST_LINKS_IF_QUICK
    most = _MOST_CONFIGS_READ_IF_THOROUGH if thorough else _MOST_CONFIGS_READ
    reasons = {name.lower(): reason for name, reason in plan.site.accept.items()}
    progress("reading configs", _INVARIANTS)
    for proof in _proofs(Configs(plan, every=len(plan.ethernet_switches) <= most), is_cut_short):
        proofs.append(_accepting(proof, reasons))
        progress("proving", _INVARIANTS + (1 - _INVARIANTS) * len(proofs) / (len(SLOW) + 4))
    verdict = Verdict(tuple(proofs), SLOW if is_cut_short else ())
    if not verdict.findings:
        _refuse_stale(plan, verdict)
    if not is_cut_short and not thorough:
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


def _invariants(broken: list[Finding]) -> Proof:
    faults = tuple(Fault("", f"{check}: {message}") for check, message in broken)
    summary = f"Ports, rails, addresses and racks are {'not ' if faults else ''}sound."
    return Proof("invariants", "Invariants", summary, faults=faults)


def _proofs(configs: Configs, is_cut_short: bool) -> Iterator[Proof]:
    faults = configs.faults("rules", broken_rules(configs.plan, configs.switches, configs.of))
    summary = f"{'Not every' if faults else 'Every'} config keeps the rules of the Cumulus manual."
    yield Proof("rules", "Config rules", summary, faults=faults, notes=(f"From {configs.source}.",))
    yield from islice(prove(configs), _QUICK_PROOFS if is_cut_short else None)


def _accepting(proof: Proof, reasons: Mapping[str, str]) -> Proof:
    faults = tuple(fault for fault in proof.faults if fault.name.lower() not in reasons)
    accepted = tuple(
        Accepted(name, message, reasons[name.lower()])
        for name, message, _ in proof.faults
        if name.lower() in reasons
    )
    return proof._replace(faults=faults, accepted=accepted)


def _refuse_stale(plan: Plan, verdict: Verdict) -> None:
    """An entry that outlived its finding would let the same fault back in unseen."""
    found = {own.name.lower() for proof in verdict.proofs for own in proof.accepted}
    for name in plan.site.accept:
        if name.lower() not in found and name.lower().partition("/")[0] not in verdict.left_out:
            remedy = "Remove this line. `aifactory check` names each finding."
            raise plan.site.error(("accept", name), "the site has no such finding", remedy)
