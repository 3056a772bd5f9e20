"""Hands one machine, or those of a rack, to the firmware driver."""

from dataclasses import replace
from pathlib import Path

from ansible_collections.aifactory.iac.plugins.modules.bmc_firmware import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    ControllerAction,
    Variables,
    argument_spec,
    seconds_of,
)
from ansible_collections.aifactory.iac.plugins.plugin_utils.neighbours import Neighbours

from aifactory_iac.drivers.redfish import Options, Timing
from aifactory_iac.drivers.redfish.images import Image
from aifactory_iac.drivers.redfish.updating import Machine, dry_run, update_rack


class ActionModule(ControllerAction):
    spec = argument_spec(DOCUMENTATION)

    def act(self, arguments: Variables, variables: Variables) -> Variables:
        neighbours = Neighbours(variables, self._templar.template)
        folder = Path(arguments["folder"]).resolve()
        timing = Timing(**seconds_of(arguments, "task", "shutdown", "boot"))
        options = Options(timing=timing, records=folder / "failed")
        if not (names := arguments["bmcs"]):
            machine = _machine(variables["inventory_hostname"], neighbours, folder)
            return self._dry_run(machine, options) | {"rack": neighbours.rack_group()}
        machines = [_machine(name, neighbours.of(name), folder) for name in names]
        if self._task.check_mode:
            found = [(m.bmc.name, dry_run(m, options).changes) for m in machines]
            return self._result([f"{name}: {line}" for name, lines in found for line in lines], [])
        last = neighbours.of(names[-1])
        rack = None if "support_bmcs" in last.variables["group_names"] else last.rack()
        report = update_rack(machines, replace(options, rack=rack))
        result = self._result(report.changes, report.notes)
        if report.failures:
            result |= {"failed": True, "msg": " ".join(sorted(map(str, report.failures)))}
        return result

    def _dry_run(self, machine: Machine, options: Options) -> Variables:
        name, outcome = machine.bmc.name, dry_run(machine, options)
        notes = [*outcome.notes, *(f"firmware {m}, and has no image" for m in outcome.mismatches)]
        changes = [f"{name}: {line}" for line in outcome.changes]
        return self._result(changes, [f"{name}: {note}" for note in notes]) | {
            "changed": bool(changes) and self._task.check_mode,
            "is_off": "power" in outcome.found,
            "is_unfinished": machine.mark.exists(),
        }

    def _result(self, changes: list[str], warnings: list[str]) -> Variables:
        for warning in warnings:
            self._display.warning(warning)
        return self.changes(changes) | {"changes": changes}


def _machine(name: str, neighbours: Neighbours, folder: Path) -> Machine:
    groups = neighbours.variables["group_names"]

    def of_its_kind(variable: str) -> Variables:
        by_group = neighbours.variable(name, variable, {})
        return {group: by_group[group] for group in groups if group in by_group}

    settings = of_its_kind("aifactory_bmcs").values()
    return Machine(
        neighbours.endpoint(name, "bmc"),
        {part: version for own in settings for part, version in own.get("firmware", {}).items()},
        [
            _image(i, folder)
            for own in of_its_kind("aifactory_firmware_images").values()
            for i in own
        ],
        mark=folder / "unfinished" / name,
        is_switch_tray="nvlink_switch_bmcs" in groups,
    )


def _image(entry: Variables, folder: Path) -> Image:
    source = str(entry["source"])
    place = source if "://" in source else folder / source
    return Image(place, entry["versions"], entry["targets"], entry["force"])
