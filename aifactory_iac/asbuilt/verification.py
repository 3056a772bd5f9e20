"""The plan against what the devices report."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from aifactory_iac.asbuilt.comparison import Comparison, compare
from aifactory_iac.asbuilt.directory import Directory
from aifactory_iac.asbuilt.ethernet import survey_ethernet
from aifactory_iac.asbuilt.findings import Finding, Instructions, finding, place
from aifactory_iac.asbuilt.infiniband import survey_infiniband
from aifactory_iac.asbuilt.survey import Survey
from aifactory_iac.errors import InputError, quoted, suggest
from aifactory_iac.plan import Plan
from aifactory_iac.review.wording import counted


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
    surveys = [survey_ethernet(plan, directory, lldp, chosen, flaps)] if lldp else []
    surveys += [survey_infiniband(plan, directory, ibnetdiscover)] if ibnetdiscover else []
    verdict = Verdict()
    for survey in surveys:
        _add(verdict, survey, chosen)
    verdict.not_seen = list(dict.fromkeys(verdict.not_seen))
    if not verdict.links.total():
        cause = f"{', '.join(sorted(chosen))} has no cable that this data could show"
        raise InputError(cause, "Use `--lldp` for Ethernet, and `--ibnetdiscover` for InfiniBand.")
    left_out = len(plan.cables) - sum(len(survey.cabling.cables) for survey in surveys)
    if left_out:
        verdict.notes.append(
            f"The site has {counted(left_out, 'link')} in other networks than these."
        )
    return verdict


def _planned(plan: Plan, directory: Directory, name: str) -> str:
    if not (device := directory.by_name(name)[0]):
        raise InputError(f"the plan has no device {quoted(name)}", suggest(name, plan.device))
    return device


def _add(verdict: Verdict, survey: Survey, chosen: Collection[str]) -> None:
    comparison = compare(survey, chosen)
    silent = list(_not_seen(survey, chosen))
    verdict.findings += _not_seen_findings(survey, comparison, silent, chosen)
    verdict.findings += Instructions(survey, comparison, chosen)
    verdict.not_seen += silent
    verdict.unconfirmed += (cable.label for cable in comparison.unconfirmed)
    verdict.notes += survey.notes
    verdict.links.update(
        right=comparison.right,
        wrong=len(comparison.absent) + sum(map(len, comparison.dead.values())),
        unconfirmed=len(comparison.unconfirmed),
        unchecked=len(comparison.unchecked),
    )


def _not_seen(survey: Survey, chosen: Collection[str]) -> Iterator[str]:
    """An adapter in a dump has answered for itself, which a neighbour in LLDP has not."""
    seen = set(survey.sightings)
    if survey.is_infiniband:
        seen.update(s.device for own in survey.sightings.values() for s in own.values())
    for device in survey.cabling.plan.devices:
        name = device.name
        if name in survey.cabling.ports and name not in seen and (not chosen or name in chosen):
            yield name


def _not_seen_findings(
    survey: Survey, comparison: Comparison, silent: list[str], chosen: Collection[str]
) -> Iterator[Finding]:
    """A switch hears all else, so the rest may be silent unless it was asked for."""
    plan = survey.cabling.plan
    in_doubt = {end for c in comparison.unchecked for end in (c.a_device, c.b_device)}
    for name in silent:
        device = plan.device[name]
        must_tell = device.is_switch and device.is_infiniband == survey.is_infiniband
        if name not in comparison.dead and (must_tell or (name in chosen and name in in_doubt)):
            advice = "Check its host name." if survey.is_infiniband else "Collect its data."
            message = f"{place(plan, name)} was not seen. {advice}"
            yield finding(plan, "missing", "not-seen", (name, ""), [], message)
