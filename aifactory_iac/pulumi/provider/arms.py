"""The Arm side of a BlueField, which the role `dpu_arm` configures."""

from collections.abc import Sequence
from dataclasses import replace

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers import bluefield
from aifactory_iac.drivers.redfish import Outcome
from aifactory_iac.drivers.tls import Mode
from aifactory_iac.outputs.dpus import PROGRAM_FILE, program
from aifactory_iac.pulumi.provider.config import Config, Values
from aifactory_iac.pulumi.provider.controllers import PowerCycled
from aifactory_iac.pulumi.provider.playbooks import Report
from aifactory_iac.pulumi.provider.report import AWAITS_POWER_CYCLE
from aifactory_iac.pulumi.provider.resource import Seen
from aifactory_iac.pulumi.provider.run import Device, Run
from aifactory_iac.pulumi.provider.servers import Played

_LAST_CHANCE_SECONDS = 10


class DpuArm(Played, PowerCycled):
    """The Arm side of a BlueField in DPU mode: its password, firmware settings and links."""

    in_force: bool = False
    """Asked for as true. As an output, false while its settings wait for a power cycle."""
    program_digest: str = ""
    """Of the program that the card is given, so that a new release of it is an update."""
    host_bmc: Device | None = None
    """Through which its server is power-cycled."""
    siblings: tuple[Device, ...] = ()
    """The Arm sides of the server's other cards, which share that power cycle."""

    def apply(self, run: Run, before: Values | None) -> Seen:
        # A card does not answer while a sibling cycles their server.
        with run.locks[(self.host_bmc or self).device]:
            with self._failing_alone(run):
                report = self._play(run, self._plays(run, not before), check=False)
            run.report.changed(self.device, report.changed)
            pending, outcome = report.pending, Outcome()
            if pending and self.power_cycle:
                with run.reboots.slot(self.device):
                    pending = [] if self._cycle(run, outcome) else pending
                self._note_power_cycle(run, outcome)
        return _seen(Report(pending=pending), outcome.notes)

    def observe(self, run: Run) -> Seen:
        return _seen(self._play(run, self._plays(run, False), check=True))

    def may_need_power_cycle(self, outputs: Values) -> bool:
        return not outputs.get("inForce") or outputs.get("files") != self.files

    def _cycle(self, run: Run, outcome: Outcome) -> bool:
        """False if the server is off."""
        if not self.host_bmc:
            remedy = "Cycle its power by hand, or turn `aifactory:allowReboot` off."
            raise DeviceError(self.device, "its server has no BMC to cut the power", remedy)
        host = self._endpoint(run, "bmc", self.host_bmc)
        options = replace(self._power_options(run), rack=self._checked_rack(run))
        if not bluefield.may_cycle(host, options, outcome):
            return False
        # A sibling whose turn has not come has neither its password nor the program.
        self._play(run, [self._tasks(run, "all", "main", "stage")], check=False)
        bluefield.cycle_host(host, options, outcome)
        self._play(run, [self._tasks(run, "all", "login", "settle")], check=False)
        return True

    def _plays(self, run: Run, is_first: bool) -> list[Values]:
        return [self._tasks(run, self.device, "main")]

    def _tasks(self, run: Run, hosts: str, *files: str) -> Values:
        """The provider decides who is power-cycled when, so the role may not."""
        role = {"name": "aifactory.iac.dpu_arm"}
        tasks = [{"ansible.builtin.import_role": role | {"tasks_from": file}} for file in files]
        own = {"dpu_arm_allow_reboot": False}
        return {"hosts": hosts, "gather_facts": False, "vars": own, "tasks": tasks}

    def _defaults(self, run: Run) -> Values:
        config = run.config
        # If its BMC was left out, it runs already or it is not going to.
        brief = (
            {"dpu_arm_wait_seconds": _LAST_CHANCE_SECONDS} if self.server in run.left_out else {}
        )
        return {
            "dpu_arm_pins": str(config.pins.resolve()),
            "dpu_arm_records": str(config.records.resolve()),
            "dpu_arm_trust_new_keys": config.tls in (Mode.PIN_NEW, Mode.INSECURE),
            **brief,
            "dpu_arm_boot_seconds": config.boot_seconds,
        }

    def _files(self) -> dict[str, str]:
        return self.files | {PROGRAM_FILE: program()}

    def _secrets(self, config: Config) -> dict[str, str]:
        """The servers' own password is not for their DPUs."""
        return {k: v for k, v in super()._secrets(config).items() if not k.startswith("ansible_")}

    def _playbooks(self) -> tuple[str, ...]:
        return ("dpu_arms",)

    def _owner(self) -> str:
        return self.device

    def _groups(self) -> dict[str, Values]:
        hosts = {
            card.device: {
                "ansible_host": card.host,
                "aifactory_id": card.device_id,
                "aifactory_device": self.server,
            }
            for card in (self, *self.siblings)
        }
        return {"dpu_arms": hosts}


def _seen(report: Report, notes: Sequence[str] = ()) -> Seen:
    warnings = (*notes, *(f"{AWAITS_POWER_CYCLE}: {line}" for line in report.pending))
    if not report.pending:
        return Seen(drift=tuple(report.changed), warnings=warnings)
    return Seen({"inForce": False}, tuple(report.changed), {"inForce": True}, warnings)
