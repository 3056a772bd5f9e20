"""Orders the BMCs or DPUs of a play that wait for a power cycle."""

from ansible_collections.aifactory.iac.plugins.modules.reboot_batches import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    ControllerAction,
    Variables,
    argument_spec,
)

from aifactory_iac.drivers.rollout.batches import PendingReboot, is_this_machine, reboot_batches


class ActionModule(ControllerAction):
    spec = argument_spec(DOCUMENTATION)

    def act(self, arguments: Variables, variables: Variables) -> Variables:
        node_bmcs, due = set(variables["groups"].get("node_bmcs", ())), []
        tray_bmcs = set(variables["groups"].get("nvlink_switch_bmcs", ()))
        for name in variables["ansible_play_batch"]:
            own = variables["hostvars"][name]
            if not own.get(arguments["dry_run"], {}).get("pending"):
                continue
            if is_this_machine(device := own["aifactory_device"]):
                self._display.warning(f"{device} runs this playbook. Cycle it from another host.")
            else:
                bmc = own.get("aifactory_host_bmc", name)
                due.append(PendingReboot(name, device, bmc in node_bmcs, bmc in tray_bmcs))
        return {"changed": False, "batches": reboot_batches(due, max(arguments["batch_size"], 1))}
