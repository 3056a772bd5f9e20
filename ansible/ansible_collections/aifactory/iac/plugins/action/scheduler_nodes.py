"""Runs the scheduler drivers, with their commands on the task's host."""

import shlex
from collections.abc import Sequence

from ansible_collections.aifactory.iac.plugins.modules.scheduler_nodes import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    ControllerAction,
    Variables,
    argument_spec,
)

from aifactory_iac.drivers import schedulers
from aifactory_iac.drivers.schedulers import Ended, Kubernetes, Scheduler, Slurm

_STEPS = {"drained": schedulers.drain, "resumed": schedulers.resume}


class ActionModule(ControllerAction):
    _requires_connection = True
    spec = argument_spec(DOCUMENTATION)

    def act(self, arguments: Variables, variables: Variables) -> Variables:
        holder, names = f"aifactory-{arguments['purpose']}", arguments["nodes"]
        scheduler: Scheduler = Slurm(self._run, holder)
        if arguments["scheduler"] == "kubernetes":
            scheduler = Kubernetes(self._run, holder, arguments["kubeconfig"])
            names = [name.lower() for name in names]
        if (state := arguments["state"]) == "listed":
            return {"changed": False, "held": schedulers.held(scheduler)}
        # To a scheduler's commands, no name means every node.
        if not names:
            return {"changed": False, "others": {}}
        seconds, check = arguments["wait_seconds"], self._task.check_mode
        changed, others = _STEPS[state](scheduler, names, seconds, check=check)
        for name, why in others.items() if state == "resumed" else ():
            self._display.warning(f"{name} stays drained, since that is someone else's: {why}")
        result = {"changed": bool(changed), "others": others}
        if changed and self._task.diff:
            result["diff"] = {"prepared": "\n".join(f"{name}: {state}" for name in changed)}
        return result

    def _run(self, command: Sequence[str]) -> Ended:
        line = f"{self._compute_environment_string()} {shlex.join(command)}"
        ended = self._low_level_execute_command(line.strip())
        # Under become the command has a terminal, which ends its lines its own way.
        return Ended(ended["rc"], ended["stdout"].replace("\r\n", "\n"), ended["stderr"])
