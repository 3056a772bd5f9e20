"""Hands one rack's switch trays to the NVLink driver."""

from dataclasses import replace

from ansible.errors import AnsibleActionFail
from ansible.utils.display import Display
from ansible_collections.aifactory.iac.plugins.modules.nvlink_rack import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    ControllerAction,
    Variables,
    argument_spec,
)
from ansible_collections.aifactory.iac.plugins.plugin_utils.neighbours import Neighbours

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.nvlink import (
    Options,
    Rack,
    Report,
    Settings,
    converge,
    partitions,
    require_ready,
)


class ActionModule(ControllerAction):
    spec = argument_spec(DOCUMENTATION)

    def act(self, arguments: Variables, variables: Variables) -> Variables:
        neighbours = Neighbours(variables, self._templar.template)
        if not (rack := neighbours.rack()):
            raise AnsibleActionFail("This host's rack has no NVLink switch trays in the inventory.")
        rack = replace(rack, name=str(variables.get("aifactory_rack", rack.name)))
        seconds, only = arguments["wait_seconds"], variables["ansible_play_batch"]
        layout = _layout(neighbours)
        if arguments["leave"] or arguments["join"]:
            report = self._move(rack, layout, arguments)
        elif settings := arguments["settings"]:
            options = Options(bool(self._task.check_mode), seconds, arguments["allow"], set(only))
            report = converge(
                rack, Settings(settings["topology"], settings["servers"], layout), options
            )
        else:
            try:
                report = Report(controller=require_ready(rack, seconds))
            except DeviceError as error:
                report = Report(fault=error)
        for warning in report.warnings:
            Display().warning(warning)
        if fault := report.fault:
            reasons = {"cause": fault.cause, "remedy": fault.remedy}
            verdict = {"failed": True, "msg": str(fault), "fault": reasons}
        else:
            verdict = {"controller": report.controller}
        return self.changes(report.changes) | {"changes": report.changes} | verdict

    def _move(self, rack: Rack, layout: partitions.Layout | None, arguments: Variables) -> Report:
        report, check = Report(), bool(self._task.check_mode)
        try:
            if layout:
                report.changes += partitions.leave(rack, layout, arguments["leave"], check=check)
                report.changes += partitions.join(rack, layout, arguments["join"], check=check)
        except DeviceError as error:
            report.fault = error
        return report


def _layout(neighbours: Neighbours) -> partitions.Layout | None:
    """One of the rack's switch trays has it, if the site has tenants."""
    groups, hosts = neighbours.variables["groups"], neighbours.variables["hostvars"]
    trays = set(groups[neighbours.rack_group()]).intersection(groups["nvlink_switches"])
    found = (hosts[name].get("aifactory_nvlink_domain") for name in trays)
    return next(map(partitions.Layout.of, filter(None, found)), None)
