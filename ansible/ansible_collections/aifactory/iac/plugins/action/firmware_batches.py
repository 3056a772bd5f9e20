"""Orders the BMCs of a play that have firmware coming."""

from collections.abc import Iterator

from ansible_collections.aifactory.iac.plugins.modules.firmware_batches import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    ControllerAction,
    Variables,
    argument_spec,
)

from aifactory_iac.drivers.rollout.batches import Member, is_this_machine, turns

_ROLES = {"node_bmcs": "node", "nvlink_switch_bmcs": "nvlink-switch"}


class ActionModule(ControllerAction):
    spec = argument_spec(DOCUMENTATION)

    def act(self, arguments: Variables, variables: Variables) -> Variables:
        self.require_order("racks")
        found = [
            {
                "name": turn[0].device if turn[0].role == "support" else turn[0].rack,
                "bmcs": [member.bmc for member in turn],
                "servers": [member.device for member in turn if member.role != "nvlink-switch"],
            }
            for turn in turns(self._members(arguments, variables))
        ]
        return {"changed": False, "turns": found}

    def _members(self, arguments: Variables, variables: Variables) -> Iterator[Member]:
        groups, chosen = variables["groups"], set(variables["ansible_play_batch"])
        roles = {name: role for group, role in _ROLES.items() for name in groups.get(group, ())}
        held = {name.lower() for name in arguments["held"]}
        racks = set()
        for name in variables["ansible_play_batch"]:
            own = variables["hostvars"][name]
            dry_run, device = own[arguments["dry_run"]], own["aifactory_device"]
            racks.add(dry_run["rack"])
            if is_this_machine(device) and dry_run["changes"]:
                self._display.warning(f"{device} runs this playbook. Update it from another host.")
            elif not dry_run["is_off"]:
                is_unfinished = dry_run["is_unfinished"] or device.lower() in held
                place = device, dry_run["rack"], roles.get(name, "support")
                yield Member(name, *place, bool(dry_run["changes"]), is_unfinished)
        for rack in sorted(racks):
            for name in groups.get(rack, ()):
                if name not in chosen and roles.get(name) == "node":
                    yield Member(name, "", rack, "node", False, False, is_chosen=False)
