"""Hands one BMC to the Redfish driver."""

from dataclasses import replace

from ansible_collections.aifactory.iac.plugins.modules.bmc_config import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    Variables,
    argument_spec,
)
from ansible_collections.aifactory.iac.plugins.plugin_utils.neighbours import Neighbours
from ansible_collections.aifactory.iac.plugins.plugin_utils.redfish_action import (
    RedfishAction,
    checked,
)

from aifactory_iac.drivers import redfish
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.redfish import Options, Outcome, Power, Settings

_SETTINGS = {"bios": dict, "boot_order": list, "firmware": dict}


class ActionModule(RedfishAction):
    role = "bmc"
    spec = argument_spec(DOCUMENTATION)

    def converge(
        self,
        endpoint: Endpoint,
        wanted: Settings,
        options: Options,
        arguments: Variables,
        neighbours: Neighbours,
    ) -> Outcome:
        power, reboot = Power(arguments["power"]), arguments["reboot"]
        wanted = replace(wanted, power=power, **checked(arguments["settings"], _SETTINGS))
        if reboot:
            self.require_order("batches")
        is_node = "node_bmcs" in neighbours.variables["group_names"]
        may_start = reboot or power in (Power.STARTED, Power.STARTED_ONCE)
        rack = neighbours.checked_rack() if is_node and may_start else None
        return redfish.converge(endpoint, wanted, replace(options, reboot=reboot, rack=rack))
