"""Hands one switch to the driver that reads its links."""

from pathlib import Path

from ansible_collections.aifactory.iac.plugins.modules.nvue_links import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    ControllerAction,
    Variables,
    argument_spec,
    no_password,
    switch_endpoint,
)

from aifactory_iac.drivers.nvue.links import read_links, save_links


class ActionModule(ControllerAction):
    spec = argument_spec(DOCUMENTATION)

    def act(self, arguments: Variables, variables: Variables) -> Variables:
        switch = switch_endpoint(arguments, variables)
        if not switch.password:
            raise no_password(switch.name, "switch")
        dest = Path(arguments["dest"]).resolve()
        if self._task.check_mode:
            ports = read_links(switch, fec=False)
        else:
            ports = save_links(switch, dest, fec=arguments["fec"])
        return {"changed": False, "ports": len(ports), "dest": str(dest)}
