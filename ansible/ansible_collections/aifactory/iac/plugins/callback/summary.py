"""Prints a run's progress and its summary, and writes the detail to a file."""

import atexit
import io
import json
import re
import sys
from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ansible import constants, context
from ansible.executor.task_result import CallbackTaskResult
from ansible.plugins.callback import CallbackBase
from ansible_collections.aifactory.iac.plugins.plugin_utils.next_step import Command, next_step
from ansible_collections.aifactory.iac.plugins.plugin_utils.recap import recap_lines
from ansible_collections.aifactory.iac.plugins.plugin_utils.run_progress import RunProgress
from ansible_collections.aifactory.iac.plugins.plugin_utils.run_results import (
    RunResults,
    lines_of,
    task_name,
)
from ansible_collections.aifactory.iac.plugins.plugin_utils.task_folder import hosts_with_results

from aifactory_iac.common.errors import printable, shortened
from aifactory_iac.drivers.run_log import RunLog
from aifactory_iac.drivers.run_summary import SITE, shape_of

DOCUMENTATION = """
name: summary
type: stdout
short_description: Show a run's progress, and end with a summary that fits a screen
description:
  - The summary has one line for the devices that get the same change, then what is disruptive,
    refused or unreachable, and then the next command.
  - The detail goes to a file in C(~/.local/state/aifactory/runs), or under C($XDG_STATE_HOME).
  - A pipe or a file also gets each message, the whole of C(--diff) and Ansible's recap, before the
    summary.
  - The playbooks of this collection use it unless you set C(stdout_callback) or give C(-v).
    For your own playbooks, set C(stdout_callback) to C(aifactory.iac.summary).
author: aifactory
extends_documentation_fragment:
  - ansible.builtin.result_format_callback
"""

_DIFFS_SHOWN = 12
_LONGEST_DIFF = 40
_BANNER_WIDTH = 80
_FATAL = {"failed": "FAILED", "unreachable": "UNREACHABLE"}
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_HEADING_COLOURS = {
    **dict.fromkeys(("To change:", "Changed:"), "COLOR_CHANGED"),
    **dict.fromkeys(("Disruptive:", "Waiting:"), "COLOR_WARN"),
    **dict.fromkeys(("Refused:", "Failed:", "Unreachable:"), "COLOR_ERROR"),
}


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "aifactory.iac.summary"

    def __init__(self) -> None:
        super().__init__()
        self._playbooks_left = 0
        # Any other output is read by a program, or is all that is left of a CI job.
        self._is_terminal = sys.stdout.isatty()

    def v2_playbook_on_start(self, playbook: Any) -> None:
        """The playbooks of one command share a summary."""
        if self._playbooks_left:
            return
        names = [Path(name).name.removeprefix("aifactory.iac.") for name in context.CLIARGS["args"]]
        self._playbooks_left = len(names)
        # Progress must also reach a pipe at once.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(line_buffering=True)
        self._playbook = "-".join(names)[:100]
        self._results = RunResults(check=bool(context.CLIARGS.get("check")))
        self._log = RunLog(self._playbook)
        self._progress = RunProgress(self._say, check=self._results.summary.check)
        self._diffs: set[Hashable] = set()
        self._extra_vars: dict[str, Any] = {}
        # Ansible tells no callback of Ctrl-C, or of an error that ends the whole run.
        atexit.register(self._finish, None)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        variables = play.get_variable_manager()
        self._extra_vars = variables.extra_vars
        own = variables.get_vars(play=play)
        self._hosts = own.get("ansible_play_hosts_all", ())
        self._results.begin_play(own["groups"], self._hosts)
        self._progress.play(play.get_name())
        self._write(["", f"PLAY {play.get_name()}"])

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        action = task.resolved_action or task.action
        self._progress.task(task_name(task), action)
        if action == "aifactory.iac.nvue_survey":
            self._progress.follow(self._hosts, partial(hosts_with_results, task))
        self._write(["", f"TASK {task.get_name()}"])

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        self.v2_playbook_on_task_start(task, False)

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        if not task.run_once:
            self._progress.started(host.name)

    def v2_runner_on_skipped(self, result: CallbackTaskResult) -> None:
        self._progress.ended(result.host.name, "skipped")

    def v2_runner_on_ok(self, result: CallbackTaskResult) -> None:
        self._results.passed(result)
        self._progress.planned(result.result.get("batches") or result.result.get("turns"))
        self._record(result, "changed" if result.is_changed() else "ok")

    def v2_runner_on_failed(self, result: CallbackTaskResult, ignore_errors: bool = False) -> None:
        if not ignore_errors:
            self._results.failed(result)
        self._record(result, "ignored" if ignore_errors else "failed")

    def v2_runner_on_unreachable(self, result: CallbackTaskResult) -> None:
        self._results.unreachable(result)
        self._record(result, "unreachable")

    def _record(self, result: CallbackTaskResult, state: str) -> None:
        is_for_all = result.task.run_once
        self._progress.ended(SITE if is_for_all else result.host.name, state)
        heading = state if is_for_all else f"{state}: {self.host_label(result)}"
        changes, diff = lines_of(result), self._diff_of(result)
        said = self._results.messages(result, has_failed=state not in ("ok", "changed"))
        self._write([heading, *(f"    {line}" for line in (*(changes or diff), *said))])
        if result.task.diff and (lines := changes or diff) and state != "ok":
            self._show_diff(result, lines)
        elif result.task.diff and isinstance(result.result.get("msg"), list):
            self._show_diff(result, said)
        elif (
            result.task.resolved_action == "ansible.builtin.debug" and said and state not in _FATAL
        ):
            self._tell_pipe(f"{state}: [{self.host_label(result)}]", said)
        if state in _FATAL:
            self._tell_pipe(f"fatal: [{self.host_label(result)}]: {_FATAL[state]}!", said)

    def _tell_pipe(self, heading: str, lines: Sequence[str]) -> None:
        """Whole and in Ansible's form, since the summary wraps and shortens."""
        if not self._is_terminal:
            message = json.dumps({"msg": "\n".join(lines)}, ensure_ascii=False)
            self._display.display(printable(f"{heading} => {message}"), screen_only=True)

    def _show_diff(self, result: CallbackTaskResult, lines: Sequence[str]) -> None:
        task, host = task_name(result.task), result.host.name
        if self._is_terminal:
            self._show_once(
                f"{task}:" if result.task.run_once else f"{task}, as for {host}:", lines
            )
        else:
            self._display.display(
                "\n".join(map(printable, [f"# {host}", *lines])), screen_only=True
            )

    def _diff_of(self, result: CallbackTaskResult) -> list[str]:
        if not result.task.diff or "censored" in result.result:
            return []
        parts = result.result.get("results", ()) if result.task.loop else [result.result]
        diffs = (own["diff"] for own in parts if own.get("diff") and own.get("changed"))
        return _COLOUR.sub("", "".join(map(self._get_diff, diffs))).strip().splitlines()

    def _show_once(self, heading: str, lines: Sequence[str]) -> None:
        """On a terminal, `--diff` shows each kind of change for the first device that has it."""
        if len(self._diffs) > _DIFFS_SHOWN or (shape := shape_of(lines)) in self._diffs:
            return
        self._diffs.add(shape)
        if len(self._diffs) > _DIFFS_SHOWN:
            self._say("  The other differences are in the details.")
        elif len(lines) > _LONGEST_DIFF:
            self._say(f"  {heading} {len(lines):,} lines (see the details)")
        else:
            self._say_all([f"  {heading}", *(f"      {shortened(line, 200)}" for line in lines)])

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self._progress.play("")
        self._show_recap(stats)
        self._playbooks_left -= 1
        if (failed := {*stats.failures, *stats.dark}) or not self._playbooks_left:
            self._playbooks_left = 0
            atexit.unregister(self._finish)
            self._finish(failed)

    def _show_recap(self, stats: Any) -> None:
        lines = ["", "PLAY RECAP ".ljust(_BANNER_WIDTH, "*"), *recap_lines(stats)]
        self._write([_COLOUR.sub("", line) for line in lines])
        if not self._is_terminal:
            self._display.display("\n".join(lines), screen_only=True)

    def _finish(self, failed: set[str] | None) -> None:
        """`failed` is None if the run did not reach its end."""
        self._progress.stop()
        summary = self._results.conclude(failed)
        self._write(["", *summary.in_full()])
        # `python -m ansible playbook` has a word more.
        arguments = sys.argv[2 if Path(sys.argv[0]).name == "__main__.py" else 1 :]
        command = Command(arguments, self._playbook, self._extra_vars)
        advice = next_step(self._results, command, has_failed=failed is None or bool(failed))
        self._say_all(["", *summary.lines(), "", self._log.close(), *advice])

    def _write(self, lines: Sequence[str]) -> None:
        self._log.write(lines)
        if vars(constants)["DEFAULT_LOG_PATH"]:
            self._display.display("\n".join(map(printable, lines)), log_only=True)

    def _say_all(self, lines: Iterable[str]) -> None:
        for line in lines:
            self._say(line)

    def _say(self, line: str) -> None:
        colour = vars(constants).get(_HEADING_COLOURS.get(line, ""))
        self._display.display(printable(line), color=colour)
