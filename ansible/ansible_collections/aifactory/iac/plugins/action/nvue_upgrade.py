"""Hands one switch to the driver that upgrades it."""

from ansible_collections.aifactory.iac.plugins.action import nvue_config
from ansible_collections.aifactory.iac.plugins.modules.nvue_upgrade import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    Variables,
    argument_spec,
)

from aifactory_iac.common.trees import Tree
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvue import Options, Outcome
from aifactory_iac.drivers.nvue.images import Image
from aifactory_iac.drivers.nvue.upgrading import Upgrade, upgrade


class ActionModule(nvue_config.ActionModule):
    spec = nvue_config.ActionModule.spec | argument_spec(DOCUMENTATION)

    def drive(
        self, switch: Endpoint, wanted: Tree, options: Options, arguments: Variables
    ) -> Outcome:
        goal = Upgrade(
            Image(arguments["release"], arguments["image"]),
            is_exact=arguments["exact"],
            drain_seconds=arguments["drain_seconds"],
            install_seconds=arguments["install_seconds"],
            boot_seconds=arguments["boot_seconds"],
        )
        return upgrade(switch, wanted, options, goal)
