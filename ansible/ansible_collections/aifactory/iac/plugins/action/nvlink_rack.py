"""Hands one rack's switch trays to the NVLink driver."""

from ansible.errors import AnsibleActionFail
from ansible_collections.aifactory.iac.plugins.modules.nvlink_rack import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    ControllerAction,
    Variables,
    argument_spec,
)
from ansible_collections.aifactory.iac.plugins.plugin_utils.neighbours import Neighbours

from aifactory_iac.drivers.nvlink import require_ready
from aifactory_iac.errors import DeviceError


class ActionModule(ControllerAction):
    spec = argument_spec(DOCUMENTATION)

    def act(self, arguments: Variables, variables: Variables) -> Variables:
        if not (rack := Neighbours(variables, self._templar.template).rack()):
            raise AnsibleActionFail("This host's rack has no NVLink switch trays in the inventory.")
        try:
            return {"changed": False, "controller": require_ready(rack, arguments["wait_seconds"])}
        except DeviceError as error:
            fault = {"cause": error.cause, "remedy": error.remedy}
            return {"failed": True, "msg": str(error), "fault": fault}
