"""Hands one DPU, or all of a node's, to the BlueField driver."""

from dataclasses import replace

from ansible.errors import AnsibleActionFail
from ansible_collections.aifactory.iac.plugins.modules.dpu_config import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    Variables,
    argument_spec,
)
from ansible_collections.aifactory.iac.plugins.plugin_utils.neighbours import Neighbours
from ansible_collections.aifactory.iac.plugins.plugin_utils.redfish_action import (
    RedfishAction,
    checked,
)

from aifactory_iac.drivers import bluefield
from aifactory_iac.drivers.bluefield import Card
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.redfish import Options, Outcome, Settings

_SETTINGS = {
    "mode": str,
    "zero_trust": bool,
    "host_rshim": bool,
    "bfb_url": str,
    "bfb_version": str,
    "firmware": dict,
}


class ActionModule(RedfishAction):
    role = "dpu"
    spec = argument_spec(DOCUMENTATION)

    def converge(
        self,
        endpoint: Endpoint,
        wanted: Settings,
        options: Options,
        arguments: Variables,
        neighbours: Neighbours,
    ) -> Outcome:
        card = _card(arguments["settings"])
        wanted = replace(wanted, firmware=arguments["settings"].get("firmware", {}))
        is_booting = arguments["is_booting"]
        outcome = bluefield.converge(endpoint, wanted, card, options, is_booting=is_booting)
        if not arguments["host_bmc"]:
            return outcome
        self.require_order("batches")
        cards = [(endpoint, card)] + [
            (neighbours.endpoint(name, "dpu"), _card(neighbours.variable(name, "aifactory_dpus")))
            for name in arguments["siblings"]
        ]
        host = neighbours.endpoint(arguments["host_bmc"], "bmc")
        cycled = bluefield.cycle_node(host, cards, replace(options, rack=neighbours.checked_rack()))
        return replace(cycled, changes=outcome.changes + cycled.changes)


def _card(settings: Variables) -> Card:
    own = {key: value for key, value in checked(settings, _SETTINGS).items() if key != "firmware"}
    card = Card(**own)
    if card.mode not in ("", "dpu", "nic"):
        raise AnsibleActionFail("The mode is dpu or nic.")
    if card.bfb_url and not (card.bfb_version and card.bfb_url.startswith(("http://", "https://"))):
        raise AnsibleActionFail("An image needs an HTTP or HTTPS bfb_url, and a bfb_version.")
    return card
