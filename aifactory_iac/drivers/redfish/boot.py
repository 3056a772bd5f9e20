"""BIOS attributes and the boot order. Both are staged, and take effect at the next boot."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from aifactory_iac.drivers.redfish.errors import CommittedError
from aifactory_iac.drivers.redfish.resources import Resource, items, link, part
from aifactory_iac.drivers.redfish.work import Work
from aifactory_iac.errors import quoted, suggest

_SETTINGS = "@Redfish.Settings"
_TRUTHS = {"true": True, "false": False}


def set_bios(work: Work, wanted: Mapping[str, object]) -> None:
    if not wanted:
        return
    bios = work.client.follow(work.system(), "Bios")
    if not (present := part(bios, "Attributes")):
        remedy = "If it has a BIOS, start the machine once, so that the BMC learns of them."
        raise work.refusal("it shows no BIOS attributes", remedy)
    values = {name: _typed(work, name, value, present) for name, value in wanted.items()}
    staged = part(work.client.follow(bios, _SETTINGS, "SettingsObject"), "Attributes")
    coming = present | staged
    if found := {name: str(present[name]) for name in values if present[name] != values[name]}:
        work.outcome.found["bios"] = found
    lines = [
        f"BIOS {name}: {coming[name]} -> {value}"
        for name, value in values.items()
        if coming[name] != value
    ]
    if lines:
        # Some BMCs forget what was staged before.
        differing = {name: value for name, value in values.items() if present[name] != value}
        undone = {name: value for name, value in values.items() if coming[name] != value}
        if not work.check:
            _stage(work, bios, {"Attributes": differing | undone})
        work.outcome.changes += lines
    work.outcome.pending += (
        f"BIOS {name}: {present[name]} -> {value}"
        for name, value in values.items()
        if present[name] != value
    )


def _typed(work: Work, name: str, value: object, present: Resource) -> Any:
    """A site file holds text, and a BIOS wants each attribute in its own type."""
    if name not in present:
        raise work.refusal(f"its BIOS has no attribute {quoted(name)}", suggest(name, present))
    try:
        match present[name]:
            case bool():
                return _TRUTHS[str(value).lower()]
            case int():
                return int(str(value))
            case str():
                return str(value)
    except (KeyError, ValueError):
        cause = f"{quoted(value)} does not suit the BIOS attribute {quoted(name)}"
        raise work.refusal(cause, f"Its value is now {quoted(present[name])}.") from None
    return value


def set_boot_order(work: Work, first: Sequence[str]) -> bool:
    """False if the BMC takes it only after the next boot, or already holds it for that boot."""
    if not first:
        return True
    system = work.system()
    if not (present := _order(system)):
        raise work.refusal("it shows no boot order", "Set it through `bios`, if at all.")
    names = {reference: str(reference) for reference in present}
    for option in work.client.members(system, "Boot", "BootOptions"):
        reference = str(option.get("BootOptionReference") or option.get("Id"))
        names[reference] = str(option.get("DisplayName") or reference)

    def matching(text: str, among: Iterable[str]) -> list[str]:
        return [ref for ref in among if text == ref or text.lower() in names.get(ref, "").lower()]

    def ordered(order: list[str]) -> list[str]:
        """A GB200 tray may have an option that is not in its order yet."""
        ahead = (ref for text in first for ref in matching(text, order) or matching(text, names))
        return list(dict.fromkeys([*ahead, *order]))

    for text in first:
        if not matching(text, names):
            cause = f"no boot option has {quoted(text)} in its name"
            raise work.refusal(cause, suggest(text, names.values()))
    coming = _order(work.client.follow(system, _SETTINGS, "SettingsObject")) or present
    wanted, line, is_taken = ordered(present), f"boot order: first {', '.join(first)}", True
    if wanted != present:
        work.outcome.found["boot_order"] = [names[reference] for reference in present]
    if ordered(coming) != coming or (wanted != present and set(coming) != set(wanted)):
        try:
            work.change(line, lambda: _stage(work, system, {"Boot": {"BootOrder": wanted}}))
        except CommittedError:
            is_taken = False
    # With no place for staged settings, only a second look tells whether it is in effect.
    has_staging = link(system, _SETTINGS, "SettingsObject")
    if wanted != present and (has_staging or (not work.check and _order(work.system()) != wanted)):
        work.outcome.pending.append(line)
    return is_taken


def _order(system: Resource) -> list[str]:
    return items(system, "Boot", "BootOrder")


def _stage(work: Work, resource: Resource, changes: Resource) -> None:
    target = link(resource, _SETTINGS, "SettingsObject") or link(resource)
    if "OnReset" in items(resource, _SETTINGS, "SupportedApplyTimes"):
        # The task that this starts ends only with the next boot.
        timed = changes | {"@Redfish.SettingsApplyTime": {"ApplyTime": "OnReset"}}
        work.client.patch(target, timed, wait=False)
    else:
        work.client.patch(target, changes)
