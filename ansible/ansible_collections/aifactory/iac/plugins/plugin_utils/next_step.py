"""The command that follows a run, made from the command that started it."""

import json
import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from ansible_collections.aifactory.iac.plugins.plugin_utils.run_results import CONSENT, RunResults

from aifactory_iac.drivers.run_summary import FAULTS, Kind, Remark

_OPTION = re.compile(r"(--limit|--extra-vars?)=(.*)|(-[el])(.+)", re.DOTALL)
_SHORT = {"--limit": "-l", "--extra-var": "-e", "--extra-vars": "-e"}
_FLAGS = re.compile(r"-[CDbkKJ]+")
_SECRET_SETTING = re.compile(r"(?is)(?!--[^e]).*(pass|secret|token|key|accounts)\w*[\"']?\s*[=:]")
# Only these are known to hold no secret, and a terminal's output may end in a CI log.
_PLAIN_VARIABLE = re.compile(
    r"\w+_(allow\w*|tls|seconds|size|device|drain|power|port|username|file|pins|folder|config"
    r"|backups|check_\w+|keep|nodes|stack|interpreter|user|connection)"
)


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]
    playbook: str
    extra_vars: Mapping[str, Any]

    def __str__(self) -> str:
        return " ".join(["ansible-playbook", *(_spelt(*pair) for pair in self._options())])

    @property
    def is_limited(self) -> bool:
        return any(option == "-l" for option, _ in self._options())

    def is_of(self, *playbooks: str) -> bool:
        """A user's own playbook may have the name of one of the collection's."""
        return self.playbook in playbooks and f"aifactory.iac.{self.playbook}" in self.arguments

    def applying(self) -> Self:
        kept = (
            word.replace("C", "").replace("D", "") if _FLAGS.fullmatch(word) else word
            for word in self.arguments
            if word not in ("--check", "--diff")
        )
        return replace(self, arguments=[word for word in kept if word != "-"])

    def checking(self) -> Self:
        return self.applying().adding("--check")

    def adding(self, *words: str) -> Self:
        return replace(self, arguments=[*self.arguments, *words])

    def unlimited(self) -> Self:
        kept = (pair for pair in self._options() if pair[0] != "-l")
        return replace(self, arguments=[word for pair in kept for word in pair if word])

    def running(self, playbook: str) -> Self:
        old, new = (f"aifactory.iac.{name}" for name in (self.playbook, playbook))
        return replace(self, arguments=[new if word == old else word for word in self.arguments])

    def _options(self) -> Iterator[tuple[str, str]]:
        """`-e` and `-l` with their values, however they were spelt, and each other word alone."""
        words = iter(self.arguments)
        for word in words:
            if joined := _OPTION.fullmatch(word):
                option, value = joined[1] or joined[3], joined[2] or joined[4] or ""
                yield _SHORT.get(option, option), value
            elif (option := _SHORT.get(word, word)) in ("-e", "-l"):
                yield option, next(words, "")
            else:
                yield "", word


def _spelt(option: str, value: str) -> str:
    """What may be a secret gives way to a note in brackets, with which no shell runs the line."""
    if option == "-e" and not value.startswith("@"):
        variables = _variables_in(value)
        if not variables or not all(map(_is_plain, variables, variables.values())):
            return f"-e ({', '.join(variables) or 'the same'} as before)"
    elif option != "-e" and _SECRET_SETTING.match(value):
        # It follows an `-e` that is abbreviated, or run together with other options.
        return "(the same as before)"
    return shlex.join(filter(None, (option, value)))


def _variables_in(value: str) -> Mapping[str, object]:
    try:
        if value.lstrip().startswith("{"):
            return dict(json.loads(value))
        return dict(pair.split("=", 1) for pair in shlex.split(value))
    except ValueError:
        return {}


def _is_plain(name: str, value: object) -> bool:
    return bool(_PLAIN_VARIABLE.fullmatch(name)) or str(value).lower() in ("true", "false")


_Step = tuple[str, Command | str]
"""What to do, and the command for it."""


def next_step(results: RunResults, command: Command, *, has_failed: bool) -> list[str]:
    if results.summary.is_empty and not has_failed:
        return ["This playbook is for none of the chosen hosts. Check `-i` and `--limit`."]
    if step := _after_failure(results, command) if has_failed else _after_success(results, command):
        return [f"Next, {step[0]}:", f"  {step[1]}"]
    return ["Nothing is left to do."]


def _after_failure(results: RunResults, command: Command) -> _Step:
    faults = results.summary.remarks(*FAULTS)
    if any("aifactory build" in fault.text and not fault.device for fault in faults):
        return "build the site, and run again", f"aifactory build {_site(command)} && {command}"
    if not faults or not all(fault.words for fault in faults):
        return "correct what is listed above, and run again", command
    # All other switches are reached through OOB, so its cables move first.
    first = min(faults, key=lambda fault: fault.device not in results.groups.get("oob", ()))
    allowing = command.adding("-e", json.dumps(_words(first, command)))
    if all(fault.words == first.words for fault in faults):
        return "if you have read the refusal and mean the change, allow it", allowing
    # Allowed together, both switches of a pair could lose their links.
    if command.playbook in ("switches", "upgrade", "bmcs", "dpus"):
        allowing = allowing.unlimited().adding("-l", first.device)
    return (
        "if you have read the refusals and mean the change, allow it for one device at a time",
        allowing,
    )


def _words(refusal: Remark, command: Command) -> dict[str, list[str]]:
    """A later `-e` replaces an earlier one, so it repeats that one's words."""
    words: dict[str, list[str]] = defaultdict(list)
    for word, variable in CONSENT.findall(refusal.text):
        given = command.extra_vars.get(variable, [])
        earlier = given.split(",") if isinstance(given, str) else given
        words[variable] = list(dict.fromkeys([*earlier, *words[variable], word]))
    return words


def _after_success(results: RunResults, command: Command) -> _Step | None:
    summary = results.summary
    if summary.check and summary.changed_devices and summary.remarks(Kind.DISRUPTIVE):
        return "apply it at a time when the site can take the disruption", command.applying()
    if summary.check and (summary.changed_devices or results.lldp_file):
        return "apply it", command.applying()
    if results.awaited:
        allowing = " ".join(f"{variable}=true" for variable in sorted(results.awaited))
        return "drain those servers, and allow their power cycles", command.adding("-e", allowing)
    if summary.remarks(Kind.WAITING):
        return "do what is listed as waiting, and run again", command
    if command.is_of("cables") and results.lldp_file:
        folder = shlex.quote(os.path.relpath(Path(results.lldp_file).parent))
        verify = f"aifactory verify {_site(command)} --lldp {folder}"
        return "compare the cables with the plan", verify
    if summary.remarks(Kind.UNREACHABLE):
        return "bring back what is unreachable, and run again", command
    if command.is_of("preflight") and not command.is_limited:
        return "see what the switches would get", command.running("switches").checking()
    return _after_changes(results, command) if summary.changed_devices else None


def _after_changes(results: RunResults, command: Command) -> _Step:
    if command.is_of("replace", "handover"):
        switches = command.running("switches").checking()
        return "confirm that the switches have their configs", switches
    # A backup is one switch's, and must not be offered to the others.
    is_restore = "switch_config" in command.extra_vars
    if command.is_limited and not (command.is_of("admin") or is_restore):
        return "see what the other devices would get", command.unlimited().checking()
    if command.is_of("bmcs"):
        return "start the servers that are off", command.running("power")
    if command.is_of("site") or (command.is_of("switches") and results.has_new_links):
        return "collect the LLDP neighbours, to check the cables", command.running("cables")
    return "confirm that nothing is left to change", command.checking()


def _site(command: Command) -> str:
    return shlex.quote(str(command.extra_vars.get("aifactory_site_file", "site.yaml")))
