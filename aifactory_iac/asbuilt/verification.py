"""The plan against what the devices report."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from aifactory_iac.asbuilt.comparison import compare
from aifactory_iac.asbuilt.ethernet import observe_ethernet
from aifactory_iac.asbuilt.findings import Finding, Instructions
from aifactory_iac.asbuilt.infiniband import observe_infiniband
from aifactory_iac.asbuilt.missing_data import no_lldp_findings, not_seen, not_seen_findings
from aifactory_iac.asbuilt.observations import Directory, Observations
from aifactory_iac.common.errors import InputError, quoted, suggest
from aifactory_iac.common.wording import counted
from aifactory_iac.plan import Plan


@dataclass
class Verdict:
    findings: list[Finding] = field(default_factory=list)
    links: Counter[str] = field(default_factory=Counter)
    """How many are `right`, `wrong`, `unconfirmed` and `unchecked`."""
    unconfirmed: list[str] = field(default_factory=list)
    """The labels of links on which the far port did not say what it is."""
    not_seen: list[str] = field(default_factory=list)
    """The devices that gave no data."""
    notes: list[str] = field(default_factory=list)


def verify(
    plan: Plan,
    lldp: Path | None,
    ibnetdiscover: Sequence[Path],
    *,
    devices: Collection[str],
    flaps: int,
) -> Verdict:
    """Of the cables of `devices`, or of all. A link that changed state `flaps` times flaps."""
    directory = Directory(plan)
    chosen = {_planned(plan, directory, name) for name in devices}
    observed = [observe_ethernet(plan, directory, lldp, chosen, flaps)] if lldp else []
    observed += [observe_infiniband(plan, directory, ibnetdiscover)] if ibnetdiscover else []
    verdict = Verdict()
    for observations in observed:
        _add(verdict, observations, chosen)
    verdict.not_seen = list(dict.fromkeys(verdict.not_seen))
    if not verdict.links.total():
        cause = f"{', '.join(sorted(chosen))} has no cable that this data could show"
        raise InputError(cause, "Use `--lldp` for Ethernet, and `--ibnetdiscover` for InfiniBand.")
    left_out = len(plan.cables) - sum(len(observations.cabling.cables) for observations in observed)
    if left_out:
        verdict.notes.append(
            f"The site has {counted(left_out, 'link')} in other networks than these."
        )
    return verdict


def _planned(plan: Plan, directory: Directory, name: str) -> str:
    if not (device := directory.by_name(name)[0]):
        raise InputError(f"the plan has no device {quoted(name)}", suggest(name, plan.device))
    return device


def _add(verdict: Verdict, observations: Observations, chosen: Collection[str]) -> None:
    comparison = compare(observations, chosen)
    silent = list(not_seen(observations, chosen))
    verdict.findings += not_seen_findings(observations, comparison, silent, chosen)
    verdict.findings += no_lldp_findings(observations, comparison)
    verdict.findings += Instructions(observations, comparison, chosen)
    verdict.not_seen += silent
    verdict.unconfirmed += (cable.label for cable in comparison.unconfirmed)
    verdict.notes += observations.notes
    verdict.links.update(
        right=comparison.right,
        wrong=len(comparison.absent) + sum(map(len, comparison.dead.values())),
        unconfirmed=len(comparison.unconfirmed),
        unchecked=len(comparison.unchecked),
    )
