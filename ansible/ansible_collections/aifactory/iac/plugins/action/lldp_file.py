"""Writes or removes one server's file on the control node."""

from pathlib import Path

from ansible_collections.aifactory.iac.plugins.modules.lldp_file import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    ControllerAction,
    Variables,
    argument_spec,
)

from aifactory_iac.drivers.files import forget, write_whole


class ActionModule(ControllerAction):
    spec = argument_spec(DOCUMENTATION)

    def act(self, arguments: Variables, variables: Variables) -> Variables:
        name, file = variables["inventory_hostname"], Path(arguments["dest"]).resolve()
        if not self._task.check_mode:
            forget(name, file)
            if arguments["content"]:
                write_whole(name, file, arguments["content"])
        return {"changed": False}
