"""BIOS attributes and the boot order. Both are staged, and take effect at the next boot."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from aifactory_iac.common.errors import quoted, suggest
from aifactory_iac.drivers.redfish.resources import (
    CommittedError,
    Resource,
    dig,
    items,
    link,
    message_name,
    part,
)
from aifactory_iac.drivers.redfish.session import BmcSession

_SETTINGS = "@Redfish.Settings"
_TRUTHS = {"true": True, "false": False}
_ORDER_UNSTAGED = "boot order: unstage"


def set_bios(
    session: BmcSession,
    wanted: Mapping[str, object] | None,
    staged_before: Mapping[str, object] = {},
) -> None:
    """What an earlier run staged, and is not wanted any more, is unstaged."""
    if wanted is None:
        return
    ours = {**staged_before, **part(session.record.get("bios"))}
    bios = session.client.follow(session.system(), "Bios")
    if not (present := part(bios, "Attributes")):
        if not wanted:
            return
        remedy = "If it has a BIOS, start the machine once, so that the BMC learns of them."
        raise session.refusal("it shows no BIOS attributes", remedy)
    values = {name: _typed(session, name, value, present) for name, value in wanted.items()}
    coming = _coming(session, bios)
    staged = {name: coming[name] for name in present if coming[name] != present[name]}
    dropped = {n: v for n, v in staged.items() if n not in values and _is_same(ours.get(n), v)}
    foreign = {n: v for n, v in staged.items() if n not in values and n not in dropped}
    differing = {name: value for name, value in values.items() if present[name] != value}
    due = {name: value for name, value in values.items() if coming[name] != value}
    if differing:
        session.outcome.found["bios"] = {name: str(present[name]) for name in differing}
    if foreign:
        session.outcome.notes.append(
            f"the next boot also sets BIOS {', '.join(foreign)}, staged elsewhere"
        )
    if due and not dropped and due.items() <= ours.items():
        _require_not_rejected(session, bios, due)
    lines = [f"BIOS {name}: {coming[name]} -> {value}" for name, value in due.items()]
    lines += (f"BIOS {name}: unstage {value}" for name, value in dropped.items())
    if lines and not session.check:
        # First, so that a run that is killed leaves nothing staged that the next does not know.
        session.remember("bios", differing | dropped)
        # Some BMCs forget what was staged before.
        attributes = differing | due | {name: present[name] for name in dropped}
        present = _stage_attributes(session, bios, attributes, foreign)
    session.outcome.changes += lines
    pending = {name: value for name, value in values.items() if present.get(name) != value}
    session.remember("bios", pending)
    if not pending:
        session.remember("bios_job", None)
    session.outcome.pending += (f"BIOS {n}: {present.get(n)} -> {v}" for n, v in pending.items())


def _is_same(remembered: object, staged: object) -> bool:
    """A caller may remember `true` as the site file has it."""
    return remembered is not None and str(remembered).lower() == str(staged).lower()


def _coming(session: BmcSession, bios: Resource) -> Resource:
    """The attributes as the next boot will have them."""
    staged = session.client.follow(bios, _SETTINGS, "SettingsObject")
    return part(bios, "Attributes") | part(staged, "Attributes")


def _stage_attributes(
    session: BmcSession, bios: Resource, attributes: Resource, foreign: Resource
) -> Resource:
    """Returns the attributes that are in effect afterwards."""
    try:
        job = _stage(session, bios, {"Attributes": attributes})
    except CommittedError:
        if not _delete_job(session, "bios_job"):
            raise
        # All that was staged has gone with the job.
        present = part(bios, "Attributes")
        rest = foreign | {n: value for n, value in attributes.items() if present[n] != value}
        job = _stage(session, bios, {"Attributes": rest}) if rest else ""
    session.remember("bios_job", job)
    if link(bios, _SETTINGS, "SettingsObject"):
        session.read_back(
            f"BIOS {', '.join(attributes)}",
            lambda: attributes.items() <= _coming(session, session.client.get(link(bios))).items(),
        )
    return part(session.client.get(link(bios)), "Attributes")


def _require_not_rejected(session: BmcSession, bios: Resource, again: Resource) -> None:
    """To stage the same values again would cost a power cycle on every run."""

    def is_rejection(message: Any) -> bool:
        about = [*items(message, "RelatedProperties"), *items(message, "MessageArgs")]
        names = {str(text).rpartition("/")[2] for text in about}
        severity = dig(message, "MessageSeverity") or dig(message, "Severity")
        is_fine = severity == "OK" or message_name(part(message)) == "Success"
        return not is_fine and bool(names & again.keys() or not names)

    if rejections := list(filter(is_rejection, items(bios, _SETTINGS, "Messages"))):
        cause = f"its BIOS rejected {', '.join(again)} at boot: {session.client.text(rejections)}"
        raise session.refusal(
            cause, f"Correct the value in the site file. {session.record.way_out}"
        )


def _typed(session: BmcSession, name: str, value: object, present: Resource) -> Any:
    """A site file holds text, and a BIOS wants each attribute in its own type."""
    if name not in present:
        raise session.refusal(f"its BIOS has no attribute {quoted(name)}", suggest(name, present))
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
        raise session.refusal(cause, f"Its value is now {quoted(present[name])}.") from None
    return value


def set_boot_order(session: BmcSession, first: Sequence[str] | None) -> bool:
    """False if the BMC takes it only after the next boot, or already holds it for that boot."""
    if first is None or not (first or session.record.get("boot_order")):
        return True
    system = session.system()
    if not (present := _order(system)):
        raise session.refusal("it shows no boot order", "Set it through `bios`, if at all.")
    names = {reference: str(reference) for reference in present}
    for option in session.client.members(system, "Boot", "BootOptions"):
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
            raise session.refusal(cause, suggest(text, names.values()))
    has_staging, ours = link(system, _SETTINGS, "SettingsObject"), session.record.get("boot_order")
    coming = _coming_order(session, system)
    if ours and not has_staging and _job_is_scheduled(session, "boot_job"):
        coming = ours
    wanted, is_taken = ordered(present), True
    line = f"boot order: first {', '.join(first)}" if wanted != present else _ORDER_UNSTAGED
    if wanted != present:
        session.outcome.found["boot_order"] = [names[reference] for reference in present]
    is_outdated = coming == ours and coming not in (wanted, present)
    is_short = wanted != present and set(coming) != set(wanted)
    if is_outdated or is_short or ordered(coming) != coming:
        try:
            session.change(line, lambda: _stage_order(session, system, wanted))
        except CommittedError:
            is_taken = False
    # With no place for staged settings, only a second look tells whether it is in effect.
    is_pending = wanted != present and (
        has_staging
        or coming != present
        or (not session.check and _order(session.system()) != wanted)
    )
    if is_pending:
        session.outcome.pending.append(line)
    session.remember("boot_order", wanted if is_pending and is_taken else None)
    if not is_pending:
        session.remember("boot_job", None)
    return is_taken


def _order(system: Resource) -> list[str]:
    return items(system, "Boot", "BootOrder")


def _coming_order(session: BmcSession, system: Resource) -> list[str]:
    return _order(session.client.follow(system, _SETTINGS, "SettingsObject")) or _order(system)


def _stage_order(session: BmcSession, system: Resource, order: list[str]) -> None:
    if _delete_job(session, "boot_job") and order == _order(system):
        return
    if order != _order(system):
        session.remember("boot_order", order)
    session.remember("boot_job", _stage(session, system, {"Boot": {"BootOrder": order}}))
    if link(system, _SETTINGS, "SettingsObject"):
        session.read_back("boot order", lambda: _coming_order(session, session.system()) == order)


def _stage(session: BmcSession, resource: Resource, changes: Resource) -> str:
    """Returns the task that it has started, if any."""
    target = link(resource, _SETTINGS, "SettingsObject") or link(resource)
    if "OnReset" in items(resource, _SETTINGS, "SupportedApplyTimes"):
        # The task that this starts ends only with the next boot.
        timed = changes | {"@Redfish.SettingsApplyTime": {"ApplyTime": "OnReset"}}
        return session.client.patch(target, timed, wait=False)
    return session.client.patch(target, changes)


def _job_is_scheduled(session: BmcSession, key: str) -> bool:
    task = session.client.follow({"@odata.id": session.record.get(key)})
    return bool(dig(task, "Oem", "Dell", "JobState") == "Scheduled")


def _delete_job(session: BmcSession, key: str) -> bool:
    """Dell's BMCs take a staged setting back only with its job. Only our own is deleted."""
    if not _job_is_scheduled(session, key):
        return False
    service = session.client.follow(session.manager, "Links", "Oem", "Dell", "DellJobService")
    job = session.record.get(key).rstrip("/").rpartition("/")[2]
    session.client.act(service, "DellJobService.DeleteJobQueue", JobID=job)
    session.remember(key, None)
    return True
