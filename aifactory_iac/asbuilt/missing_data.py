"""Findings about what gave no data, so that a check that saw nothing does not pass."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from aifactory_iac.asbuilt.comparison import Comparison
from aifactory_iac.asbuilt.findings import Finding, finding, place
from aifactory_iac.asbuilt.observations import Observations, ends_of
from aifactory_iac.common.wording import counted
from aifactory_iac.plan import Cable, Purpose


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
