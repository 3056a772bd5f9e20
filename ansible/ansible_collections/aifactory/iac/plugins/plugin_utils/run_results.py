"""Reads the results of tasks as outcomes of devices, for the summary."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ansible.executor.task_result import CallbackTaskResult

from aifactory_iac.drivers.run_summary import SITE, Kind, Remark, Summary

_OURS = "aifactory.iac."
# A refusal may have passed through a task that only repeats its text.
CONSENT = re.compile(r"add [`']([\w.:/-]+)[`'] to `?(\w+_allow)\b")
_REFUSAL = re.compile(r"(It was not|Nothing was) changed\.")
_SILENCE = re.compile(r"(?i)(\S+: )?(no|it does not) answer\b")
_NEW_LINK = re.compile(r"nv set interface swp\S+ description ")
_WAITS = re.compile(r"(?i)\b(pending|waits?)\b")
_DISRUPTIVE = {
    re.compile(r"power: (on -> off|off, )"): "The server loses power, which ends its jobs.",
    re.compile(r"(?m)^Reboot\b"): "The server reboots, which ends its jobs.",
    re.compile(r"nv action reboot system"): "The switch reboots into another release.",
    re.compile(r"restart NMX-C"): "NMX-C restarts, which breaks any NVLink job in the rack.",
}
_POWER_CYCLED = {f"{_OURS}bmc_config": "bmc_allow_reboot", f"{_OURS}dpu_config": "dpu_allow_reboot"}
_PENDING = "pending until a power cycle: "
_FAIL_IN_OWN_WORDS = ("ansible.builtin.fail", "ansible.builtin.assert")
_ONLY_THAT_IT_FAILED = re.compile(r".*non-zero return code.?")
_HIDDEN = "The task has no_log, which hides the reason."
_OUTPUT_LINES = 20


def task_name(task: Any) -> str:
    return str(task.name or task.action)


def lines_of(result: CallbackTaskResult) -> list[str]:
    """What one of the collection's modules has changed, or would."""
    if not _action(result).startswith(_OURS):
        return []
    lines = result.result.get("commands") or result.result.get("changes")
    return list(map(str, lines)) if isinstance(lines, list) else []


def _action(result: CallbackTaskResult) -> str:
    return str(result.task.resolved_action or result.task.action)


class RunResults:
    def __init__(self, *, check: bool) -> None:
        self.summary = Summary(check=check)
        self.groups: dict[str, set[str]] = {}
        self.lldp_file = ""
        self.has_new_links = False
        self.awaited: set[str] = set()
        """The variables that allow the power cycles which are still due."""
        self._failures: dict[str, list[Remark]] = defaultdict(list)
        self._silent: list[Remark] = []
        self._planned: set[str] = set()
        self._pending: dict[str, tuple[str, list[str]]] = {}

    def begin_play(self, groups: Mapping[str, Iterable[str]], hosts: Iterable[str]) -> None:
        self.groups = self.groups or {name: set(groups.get(name, ())) for name in ("all", "oob")}
        for host in hosts:
            self.summary.saw(host)

    def passed(self, result: CallbackTaskResult) -> None:
        self._read(result)
        values, action = result.result, _action(result)
        if action == f"{_OURS}nvue_links":
            self.lldp_file = values.get("dest", "")
        elif action == f"{_OURS}preflight":
            self.summary.remark(Remark(SITE, Kind.NOTE, values.get("msg", "")))

    def failed(self, result: CallbackTaskResult) -> None:
        self._read(result, has_failed=True)
        is_preflight = _action(result) == f"{_OURS}preflight" and "findings" in result.result
        found = self._findings(result.result) if is_preflight else self._faults(result)
        self._failures[result.host.name] += found

    def unreachable(self, result: CallbackTaskResult) -> None:
        host, reason = result.host.name, " ".join(self.messages(result, has_failed=True))
        remark = Remark(host, Kind.UNREACHABLE, reason)
        if not result.task.ignore_unreachable:
            self._failures[host].append(remark)
        elif not result.task.delegate_to:
            self._silent.append(remark)

    def messages(self, result: CallbackTaskResult, *, has_failed: bool) -> list[str]:
        """Never a task's arguments or items, which may be secret, and output only if it failed."""
        if "censored" in result.result:
            return [_HIDDEN] if has_failed else []
        said = list(_warnings(result))
        if has_failed:
            said += _reasons(result)
        elif _action(result) == "ansible.builtin.debug":
            said += _debug_messages(result)
        return [line for text in said for line in text.splitlines()]

    def conclude(self, failed: set[str] | None) -> Summary:
        """A failure counts unless a `rescue` has dealt with it, which only the end tells."""
        summary = self.summary
        faults = [
            remark
            for host, remarks in self._failures.items()
            if failed is None or host in failed
            for remark in remarks
        ]
        if failed is None:
            faults.append(Remark(SITE, Kind.FAILED, "The run was stopped before its end."))
        known = {remark.device for remark in faults}
        for remark in (*faults, *(own for own in self._silent if own.device not in known)):
            summary.remark(remark)
        if faults:
            for device in self._planned - known:
                summary.remark(Remark(device, Kind.WAITING, "The run stopped before its turn."))
        for device, (variable, lines) in self._pending.items():
            self.awaited.add(variable)
            summary.remark(Remark(device, Kind.WAITING, _PENDING + "; ".join(lines)))
        return summary

    def _read(self, result: CallbackTaskResult, *, has_failed: bool = False) -> None:
        summary, values, host = self.summary, result.result, result.host.name
        owner = SITE if result.task.run_once else host
        lines, is_changed = lines_of(result), result.is_changed()
        if "censored" not in values:
            for device, text in self._by_device(_warnings(result), owner):
                if not text.startswith(_PENDING):
                    summary.remark(Remark(device, Kind.NOTE, text))
        if _action(result) == "ansible.builtin.debug":
            if not has_failed:
                self._read_debug(result, owner)
            return
        variable = _POWER_CYCLED.get(_action(result))
        pending = values.get("pending") if variable else None
        if pending and is_changed and summary.check and not lines:
            # The roles count what is pending as a change only if they may make it.
            lines, pending = [*pending, "power: off, then on"], None
        if _action(result) == f"{_OURS}handover":
            # Each line starts with a node, which the inventory of a lab does not have.
            lines = [re.sub(r":? ", ": ", line, count=1) for line in lines]
            self.groups["all"].update(line.partition(":")[0] for line in lines)
        if is_changed and (lines or not has_failed):
            self._changed(lines or [task_name(result.task)], owner, values)
        elif not summary.check:
            self._planned.update(device for device, _ in self._by_device(lines, owner))
        if variable and pending:
            self._pending[host] = variable, pending

    def _changed(self, lines: list[str], owner: str, values: Mapping[str, Any]) -> None:
        own: dict[str, list[str]] = defaultdict(list)
        for device, line in self._by_device(lines, owner):
            own[device].append(line)
        for device, changes in own.items():
            self.summary.changed(device, changes)
            self._planned.discard(device)
            self._pending.pop(device, None)
            self.has_new_links = self.has_new_links or any(map(_NEW_LINK.match, changes))
            text = "" if values.get("was_new") else "\n".join(changes)
            effects = [effect for pattern, effect in _DISRUPTIVE.items() if pattern.search(text)]
            for effect in (*values.get("disruptions", ()), *effects):
                self.summary.remark(Remark(device, Kind.DISRUPTIVE, effect))

    def _read_debug(self, result: CallbackTaskResult, owner: str) -> None:
        """The roles use `debug` to tell the operator something. A list is a diff."""
        if "censored" in result.result or isinstance(result.result.get("msg"), list):
            return
        for text in _debug_messages(result):
            if _WAITS.search(f"{task_name(result.task)} {text}"):
                self.summary.remark(Remark(owner, Kind.WAITING, text))
            elif result.is_changed() and self.summary.check:
                self.summary.changed(owner, [text])
            else:
                self.summary.remark(Remark(owner, Kind.NOTE, text))

    def _by_device(self, lines: Iterable[str], owner: str) -> Iterator[tuple[str, str]]:
        """A task that works on several devices starts each line with a name."""
        for line in lines:
            name, _, rest = line.partition(": ")
            yield (name, rest) if rest and name in self.groups["all"] else (owner, line)

    def _faults(self, result: CallbackTaskResult) -> Iterator[Remark]:
        owner, name = SITE if result.task.run_once else result.host.name, task_name(result.task)
        if "censored" in result.result:
            yield Remark(owner, Kind.FAILED, f"{name}: {_HIDDEN}")
            return
        text = "\n".join(_reasons(result))
        if not _action(result).startswith((_OURS, *_FAIL_IN_OWN_WORDS)):
            is_silent = _action(result) == "ansible.builtin.wait_for_connection"
            yield Remark(owner, Kind.UNREACHABLE if is_silent else Kind.FAILED, f"{name}: {text}")
            return
        # What a server says stays its own, even if it starts with another's name.
        is_shared = owner == SITE or _action(result) == f"{_OURS}nvlink_rack"
        parts = list(self._by_device(text.splitlines(), owner)) if is_shared else []
        if not parts or any(device == owner for device, _ in parts):
            parts = [(owner, text)]
        for device, reason in parts:
            words = tuple(word for word, _ in CONSENT.findall(reason))
            kind = Kind.UNREACHABLE if _SILENCE.match(reason) else Kind.FAILED
            is_refused = words or _REFUSAL.search(reason)
            yield Remark(device, Kind.REFUSED if is_refused else kind, reason, words)

    def _findings(self, values: Mapping[str, Any]) -> Iterator[Remark]:
        for finding in values["findings"]:
            kind = Kind.UNREACHABLE if _SILENCE.match(finding["cause"]) else Kind.FAILED
            for host in finding["hosts"] or [SITE]:
                yield Remark(host, kind, f"{finding['cause']}. {finding['remedy']}")


def _parts(result: CallbackTaskResult) -> list[Mapping[str, Any]]:
    parts = result.result.get("results")
    return parts if result.task.loop and isinstance(parts, list) else [result.result]


def _warnings(result: CallbackTaskResult) -> Iterator[str]:
    return (warning.event.msg for warning in (*result.warnings, *result.deprecations))


def _debug_messages(result: CallbackTaskResult) -> Iterator[str]:
    for part in _parts(result):
        if "msg" in part and not part.get("skipped"):
            yield from map(str, part["msg"] if isinstance(part["msg"], list) else [part["msg"]])


def _reasons(result: CallbackTaskResult) -> list[str]:
    failed = [part for part in _parts(result) if part.get("failed") or part.get("unreachable")]
    reasons = []
    for part in failed or [result.result]:
        message = _HIDDEN if "censored" in part else str(part.get("msg") or "")
        output = next(filter(None, map(part.get, ("stderr", "module_stderr", "stdout"))), "")
        reasons += [] if output and _ONLY_THAT_IT_FAILED.fullmatch(message) else [message]
        reasons += str(output).splitlines()[-_OUTPUT_LINES:]
    if not any(reasons) and result.exception:
        return [result.exception.event.msg]
    return list(dict.fromkeys(reasons))
