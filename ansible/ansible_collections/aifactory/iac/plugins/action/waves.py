"""Orders the hosts of a play that have a change coming."""

from ansible.errors import AnsibleActionFail
from ansible_collections.aifactory.iac.plugins.modules.waves import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    ControllerAction,
    Variables,
    argument_spec,
)

from aifactory_iac.drivers.rollout.batches import Pending, wave_batches


class ActionModule(ControllerAction):
    spec = argument_spec(DOCUMENTATION)

    def act(self, arguments: Variables, variables: Variables) -> Variables:
        self.require_order("waves")
        if arguments["batch_size"] < 1:
            raise AnsibleActionFail("A batch holds at least one switch.")
        pending, matching = [], set(arguments["matching"])
        for name in (name for name in variables["ansible_play_batch"] if name not in matching):
            own = variables["hostvars"][name]
            if (dry_run := own[arguments["survey"]]).get("commands"):
                if "aifactory_wave" not in own:
                    raise AnsibleActionFail(f"{name} has no wave. Run `aifactory build`.")
                was = dry_run["was_new"], dry_run.get("was_drained", False)
                pending.append(Pending(name, int(own["aifactory_wave"]), *was))
        batches = list(wave_batches(pending, arguments["batch_size"]))
        batch_of = {name: number for number, batch in enumerate(batches, 1) for name in batch}
        return {"changed": False, "batches": batches, "batch_of": batch_of}
