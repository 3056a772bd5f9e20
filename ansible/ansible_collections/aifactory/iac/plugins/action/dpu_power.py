"""Hands the power cycle of a DPU's node to the BlueField driver."""

from pathlib import Path

from ansible_collections.aifactory.iac.plugins.modules.dpu_power import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    ControllerAction,
    Variables,
    argument_spec,
    seconds_of,
)
from ansible_collections.aifactory.iac.plugins.plugin_utils.neighbours import Neighbours

from aifactory_iac.drivers import bluefield
from aifactory_iac.drivers.redfish import Options, Outcome, Timing


class ActionModule(ControllerAction):
    spec = argument_spec(DOCUMENTATION)

    def act(self, arguments: Variables, variables: Variables) -> Variables:
        self.require_order("batches")
        neighbours, outcome = Neighbours(variables, self._templar.template), Outcome()
        host = neighbours.endpoint(arguments["host_bmc"], "bmc")
        options = Options(
            check=self._task.check_mode,
            rack=neighbours.checked_rack(),
            timing=Timing(**seconds_of(arguments, "shutdown", "boot")),
            records=Path(arguments["records"]).resolve(),
        )
        if (may_cycle := bluefield.may_cycle(host, options, outcome)) and arguments["cycle"]:
            bluefield.cycle_host(host, options, outcome)
        for note in outcome.notes:
            self._display.warning(f"{variables['inventory_hostname']}: {note}")
        return self.changes(outcome.changes) | {"changes": outcome.changes, "may_cycle": may_cycle}
