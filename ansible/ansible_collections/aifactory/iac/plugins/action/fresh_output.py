"""Refuses an output folder that is out of date, and a play that trusts tenants' nodes."""

import gc
from pathlib import Path

from ansible_collections.aifactory.iac.plugins.modules.fresh_output import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    ControllerAction,
    Variables,
    argument_spec,
)
from ansible_collections.aifactory.iac.plugins.plugin_utils.tenant_nodes import (
    require_distrust,
    tenants_among,
)


class ActionModule(ControllerAction):
    spec = argument_spec(DOCUMENTATION)

    def act(self, arguments: Variables, variables: Variables) -> Variables:
        require_distrust(tenants_among(variables["ansible_play_hosts_all"], variables), variables)
        # Pulumi plans the site on every run, and gives the roles no fingerprint.
        fingerprint = variables.get("aifactory_fingerprint")
        if fingerprint and arguments["generated"]:
            # This process ends with the task, and what it loads has no garbage.
            gc.disable()
            from aifactory_iac.outputs.folder.freshness import require_fresh

            out, named = (
                Path(arguments["generated"]).resolve(),
                variables.get("aifactory_site_file"),
            )
            file = Path(self._templar.template(named)) if named else None
            if not require_fresh(out, str(fingerprint), file):
                self._display.warning(
                    f"No site file was found near {out}, so that may be out of date."
                    " Name the file in aifactory_site_file."
                )
        return {"changed": False}
