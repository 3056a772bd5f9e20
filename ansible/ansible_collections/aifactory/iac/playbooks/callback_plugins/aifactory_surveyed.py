"""Counts each switch that `nvue_survey` finds unchanged as `ok`, in the recap and for AWX.

Ansible counts a task that runs once for its first host alone, and a task for each of the others
would take as long as the survey. This prints nothing, so it works beside any stdout callback.
"""

from typing import Any

from ansible.executor.task_result import CallbackTaskResult
from ansible.plugins.callback import CallbackBase
from ansible_collections.aifactory.iac.plugins.plugin_utils import recap


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "aifactory_surveyed"

    def v2_playbook_on_start(self, playbook: Any) -> None:
        recap.find_stats()

    def v2_runner_on_ok(self, result: CallbackTaskResult) -> None:
        is_survey = result.task.resolved_action == "aifactory.iac.nvue_survey"
        if is_survey and result.result.get("in_recap"):
            for name in set(result.result["matching"]) - {result.host.name}:
                recap.stats.increment("ok", name)
