"""Findings about what gave no data, so that a check that saw nothing does not pass."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from aifactory_iac.asbuilt.comparison import Comparison
from aifactory_iac.asbuilt.findings import Finding, finding, place
from aifactory_iac.asbuilt.survey import Survey, ends_of
from aifactory_iac.common.wording import counted
from aifactory_iac.plan import Cable, Purpose


def not_seen(survey: Survey, chosen: Collection[str]) -> Iterator[str]:
    """An adapter in a dump has answered for itself, which a neighbour in LLDP has not."""
    seen = set(survey.sightings) | (_heard(survey) if survey.is_infiniband else set())
    for device in survey.cabling.plan.devices:
        name = device.name
        if name in survey.cabling.ports and name not in seen and (not chosen or name in chosen):
            yield name


def not_seen_findings(
    survey: Survey, comparison: Comparison, silent: list[str], chosen: Collection[str]
) -> Iterator[Finding]:
    """A switch hears all else, so the rest may be silent unless it was asked for."""
    plan = survey.cabling.plan
    in_doubt = {end for c in comparison.unchecked for end in (c.a_device, c.b_device)}
    if chosen and not survey.is_infiniband:
        servers = {name for name in chosen if plan.device[name].role.is_server}
        in_doubt |= servers - _heard(survey)
    for name in silent:
        device = plan.device[name]
        must_tell = device.is_switch and device.is_infiniband == survey.is_infiniband
        if name not in comparison.dead and (must_tell or (name in chosen and name in in_doubt)):
            advice = "Check its host name." if survey.is_infiniband else "Collect its data."
            message = f"{place(plan, name)} was not seen. {advice}"
            yield finding(plan, "missing", "not-seen", (name, ""), [], message)


def no_lldp_findings(survey: Survey, comparison: Comparison) -> Iterator[Finding]:
    """A server or a BMC may send no LLDP. A configured switch always does, and hears another."""
    if survey.is_infiniband or not comparison.unconfirmed:
        return
    plan = survey.cabling.plan
    switches = {switch.name for switch in plan.ethernet_switches}
    deaf: dict[str, list[Cable]] = defaultdict(list)
    without_lldp = {name for name in switches & survey.sightings.keys() if _is_deaf(survey, name)}
    for cable in comparison.unconfirmed:
        a, b = ends_of(cable)
        if blamed := sorted({a[0], b[0]} & without_lldp):
            for name in blamed:
                deaf[name].append(cable)
        elif {a[0], b[0]} <= switches and not (survey.at(a).device or survey.at(b).device):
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


def _is_deaf(survey: Survey, switch: str) -> bool:
    """Whether it names nobody on its front panel, though a link to a switch or a server is up."""
    plan, own = survey.cabling.plan, survey.sightings[switch]
    panel = {port: seen for port, seen in own.items() if port != plan.device[switch].own_port}
    if any(seen.device for seen in panel.values()):
        return False
    return any(
        cable.purpose in (Purpose.FABRIC, Purpose.RAIL, Purpose.SERVER)
        and port in panel
        and (panel[port].state == "up" or panel[port].stranger)
        for port, cable in survey.cabling.ports[switch].items()
    )


def _heard(survey: Survey) -> set[str]:
    return {seen.device for own in survey.sightings.values() for seen in own.values()}
