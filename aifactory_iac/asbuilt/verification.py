"""The plan against what the devices report."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from aifactory_iac.asbuilt.comparison import Comparison, compare
from aifactory_iac.asbuilt.ethernet import observe_ethernet
from aifactory_iac.asbuilt.findings import Finding, Instructions, finding, place
from aifactory_iac.asbuilt.infiniband import observe_infiniband
from aifactory_iac.asbuilt.observations import Directory, Observations, ends_of
from aifactory_iac.common.errors import InputError, quoted, suggest
from aifactory_iac.common.progress import Progress, unobserved
from aifactory_iac.common.wording import counted
from aifactory_iac.plan import Cable, Plan, Purpose

# The share of the time that goes to the devices' files.
_READING = 0.8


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
    progress: Progress = unobserved,
) -> Verdict:
    """Of the cables of `devices`, or of all. A link that changed state `flaps` times flaps."""
    directory = Directory(plan)
    chosen = {_planned(plan, directory, name) for name in devices}

    def reading(step: str, done: float) -> None:
        progress(step, done * _READING)

    reading("reading what the devices report", 0)
    observed = [observe_ethernet(plan, directory, lldp, chosen, flaps, reading)] if lldp else []
    observed += [observe_infiniband(plan, directory, ibnetdiscover)] if ibnetdiscover else []
    progress("comparing", _READING)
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


def not_seen(observations: Observations, chosen: Collection[str]) -> Iterator[str]:
    """An adapter in a dump has answered for itself, which a neighbour in LLDP has not."""
    seen = set(observations.ports) | (_heard(observations) if observations.is_infiniband else set())
    for device in observations.cabling.plan.devices:
        name = device.name
        if (
            name in observations.cabling.ports
            and name not in seen
            and (not chosen or name in chosen)
        ):
            yield name


def not_seen_findings(
    observations: Observations, comparison: Comparison, silent: list[str], chosen: Collection[str]
) -> Iterator[Finding]:
    """A switch hears all else, so the rest may be silent unless it was asked for."""
    plan = observations.cabling.plan
    in_doubt = {end for c in comparison.unchecked for end in (c.a_device, c.b_device)}
    if chosen and not observations.is_infiniband:
        servers = {name for name in chosen if plan.device[name].role.is_server}
        in_doubt |= servers - _heard(observations)
    for name in silent:
        device = plan.device[name]
        must_tell = device.is_switch and device.is_infiniband == observations.is_infiniband
        if name not in comparison.dead and (must_tell or (name in chosen and name in in_doubt)):
            advice = "Check its host name." if observations.is_infiniband else "Collect its data."
            message = f"{place(plan, name)} was not seen. {advice}"
            yield finding(plan, "missing", "not-seen", (name, ""), [], message)


def no_lldp_findings(observations: Observations, comparison: Comparison) -> Iterator[Finding]:
    """A server or a BMC may send no LLDP. A configured switch always does, and hears another."""
    if observations.is_infiniband or not comparison.unconfirmed:
        return
    plan = observations.cabling.plan
    switches = {switch.name for switch in plan.ethernet_switches}
    deaf: dict[str, list[Cable]] = defaultdict(list)
    without_lldp = {
        name
        for name in switches & observations.ports.keys()
        if _receives_no_lldp(observations, name)
    }
    for cable in comparison.unconfirmed:
        a, b = ends_of(cable)
        if blamed := sorted({a[0], b[0]} & without_lldp):
            for name in blamed:
                deaf[name].append(cable)
        elif {a[0], b[0]} <= switches and not (
            observations.at(a).device or observations.at(b).device
        ):
            message = (
                f"Cable {cable.label} between {place(plan, *a)} and {place(plan, *b)} is up, but"
                " neither end hears the other's name. Trace it, and check that both switches"
                " have their configs."
            )
            yield finding(plan, "missing", "no-lldp", a, [cable], message)
    for name, cables in deaf.items():
        message = (
            f"{place(plan, name)} hears no device of the plan, so {counted(len(cables), 'link')}"
            " could not be checked. Check that lldpd runs on it, that its neighbours have their"
            " host names, and that its file was saved with the LLDP neighbours."
        )
        yield finding(plan, "missing", "no-lldp", (name, ""), cables, message)


def _receives_no_lldp(observations: Observations, switch: str) -> bool:
    """Whether it names nobody on its front panel, though a link to a switch or a server is up."""
    plan, own = observations.cabling.plan, observations.ports[switch]
    panel = {port: seen for port, seen in own.items() if port != plan.device[switch].own_port}
    if any(seen.device for seen in panel.values()):
        return False
    return any(
        cable.purpose in (Purpose.FABRIC, Purpose.RAIL, Purpose.SERVER)
        and port in panel
        and (panel[port].state == "up" or panel[port].stranger)
        for port, cable in observations.cabling.ports[switch].items()
    )


def _heard(observations: Observations) -> set[str]:
    return {seen.device for own in observations.ports.values() for seen in own.values()}
