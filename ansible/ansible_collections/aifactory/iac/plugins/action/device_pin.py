"""Pins the certificate of a device that has taken another's place."""

from pathlib import Path

from ansible_collections.aifactory.iac.plugins.modules.device_pin import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    ControllerAction,
    Variables,
    argument_spec,
)

from aifactory_iac.drivers.tls import Mode, Trust, repin


class ActionModule(ControllerAction):
    spec = argument_spec(DOCUMENTATION)

    def act(self, arguments: Variables, variables: Variables) -> Variables:
        name, address = variables["inventory_hostname"], (arguments["host"], arguments["port"])
        trust = Trust(Mode(arguments["tls"]), pins=Path(arguments["pins"]).resolve())
        changed = repin(
            name, address, trust, arguments["wait_seconds"], check=self._task.check_mode
        )
        return self.changes([f"{name}: new pin"] if changed else [])
