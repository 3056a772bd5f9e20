"""Refuses an output folder that is out of date, and a play that trusts tenants' nodes."""

from pathlib import Path

from ansible_collections.aifactory.iac.plugins.modules.fresh_output import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    ControllerAction,
    Variables,
    argument_spec,
)
from ansible_collections.aifactory.iac.plugins.plugin_utils.freshness import compare_with_site_file
from ansible_collections.aifactory.iac.plugins.plugin_utils.tenant_nodes import (
    require_distrust,
    tenants_among,
)


class ActionModule(ControllerAction):
    spec = argument_spec(DOCUMENTATION)

    def act(self, arguments: Variables, variables: Variables) -> Variables:
        require_distrust(tenants_among(variables["ansible_play_hosts_all"], variables), variables)
        if not compare_with_site_file(arguments["generated"], variables, self._templar):
            self._display.warning(
                f"No site file was found near {Path(arguments['generated']).resolve()}, so that"
                " may be out of date. Name the file in aifactory_site_file."
            )
        return {"changed": False}
