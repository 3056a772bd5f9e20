"""BMCs and BlueField DPUs."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from ipaddress import IPv4Address, IPv4Interface
from threading import Lock
from typing import ClassVar, Literal

from pydantic import Field
from pydantic.alias_generators import to_camel

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.snippets import Identity
from aifactory_iac.common.trees import at
from aifactory_iac.drivers import bluefield, redfish
from aifactory_iac.drivers.bluefield import Card
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvlink import Rack, require_ready
from aifactory_iac.drivers.redfish import Account, Options, Outcome, Power, Settings, Timing
from aifactory_iac.drivers.redfish.network import word_for_rename
from aifactory_iac.drivers.redfish.session import IncompleteError
from aifactory_iac.drivers.run_summary import Kind
from aifactory_iac.pulumi.provider.config import Config, Properties, Role, Values
from aifactory_iac.pulumi.provider.report import AWAITS_POWER_CYCLE
from aifactory_iac.pulumi.provider.resource import (
    Change,
    LeftOutError,
    Resource,
    Seen,
    differences,
)
from aifactory_iac.pulumi.provider.run import Device, Run, digest


class NvlinkRack(Properties):
    """A compute tray is started only once its rack's switch trays are ready."""

    name: str
    trays: tuple[Device, ...]


class PowerCycle(Properties):
    """A machine's turn to lose its power, if a setting turns out to need that."""

    batch: int
    alone: bool = False


class PowerCycled(Resource, Device):
    """A part of a server, some of whose settings take a power cycle of that server."""

    slug: str = ""
    """The site's name, as it starts each host name."""
    server: str = ""
    """The name of the server or tray that it is in."""
    rack: NvlinkRack | None = None
    power_cycle: PowerCycle | None = None
    """For this update only. Without it, what needs a power cycle stays pending."""

    @abstractmethod
    def may_need_power_cycle(self, outputs: Values) -> bool:
        """From the outputs of its last update or refresh. It calls no device."""

    def outputs(self, seen: Seen, credentials: str) -> Values:
        outputs = super().outputs(seen, credentials)
        outputs.pop("powerCycle", None)
        return outputs

    def preview(self, run: Run, before: Values | None) -> None:
        super().preview(run, before)
        if self.power_cycle:
            text = "Its server is power-cycled, if a setting needs that."
            run.report.remark(self.device, Kind.DISRUPTIVE, [text])
        elif before and self.may_need_power_cycle(before):
            text = f"{AWAITS_POWER_CYCLE}: the settings that it reads at boot"
            run.report.remark(self.device, Kind.WAITING, [text])

    def _note_power_cycle(self, run: Run, outcome: Outcome) -> None:
        run.report.changed(self.device, outcome.changes)
        if outcome.changes:
            run.report.remark(self.device, Kind.DISRUPTIVE, ["Its server was power-cycled."])

    @contextmanager
    def _failing_alone(self, run: Run) -> Iterator[None]:
        try:
            yield
        except DeviceError as error:
            run.left_out.add(self.server)
            if isinstance(error, IncompleteError):
                run.report.changed(self.device, error.outcome.changes)
                # A single cause tells by its class whether it is a refusal, or a silence.
                if len(error.failures) == 1:
                    raise LeftOutError(error.failures[0]) from None
            raise LeftOutError(error) from None

    def _power_options(self, run: Run) -> Options:
        config = run.config
        return Options(
            timing=Timing(config.task_seconds, config.shutdown_seconds, config.boot_seconds),
            records=config.records.resolve(),
            allow=config.bmc_allow,
        )

    def _endpoint(self, run: Run, role: Role, place: Device) -> Endpoint:
        known = (Identity(self.slug, place.device_id).label,) if self.slug else ()
        return replace(run.endpoint(role, place), identities=known)

    def _checked_rack(self, run: Run) -> Rack | None:
        """Its trays get their time to boot once, and not for each compute tray."""
        if not self.rack:
            return None
        name = self.rack.name
        with run.locks[name]:
            if name not in run.racks:
                try:
                    rack = Rack(name, [self._endpoint(run, "nvlink", t) for t in self.rack.trays])
                    require_ready(rack, run.config.nvlink_seconds)
                except DeviceError as error:
                    rack = Rack(name, (), DeviceError(name, error.cause, error.remedy))
                run.racks[name] = rack
        return run.racks[name]


class Controller(PowerCycled):
    """What is not given is left as it is."""

    role: ClassVar[Literal["bmc", "dpu"]]
    read_at_boot: ClassVar[tuple[str, ...]]
    """The inputs that take a power cycle."""

    host_name: str = ""
    address: IPv4Interface | None = None
    gateway: IPv4Address | None = None
    ntp: tuple[str, ...] = ()
    ipmi: bool | None = None
    firmware: dict[str, str] = Field(default_factory=dict)
    """Versions to compare with, by id in the firmware inventory."""

    @abstractmethod
    def _converge(self, run: Run, options: Options, is_first: bool = False) -> Outcome: ...

    @abstractmethod
    def _cycle(self, run: Run, options: Options, alone: bool) -> Outcome: ...

    def apply(self, run: Run, before: Values | None) -> Seen:
        staged = at(before or {}, "pending", "bios")
        options = replace(self._options(run), staged_bios=staged)
        if before and "deviceId" not in before:
            # There is no record of its name yet, but the stack knows what it was called.
            word = word_for_rename(before["device"], self.device)
            options = replace(options, allow=(*options.allow, word))
        # An update that left the device out has recorded no power.
        is_first = "power" not in (before or {})
        with self._failing_alone(run):
            outcome = self._converge(run, options, is_first)
        run.report.changed(self.device, outcome.changes)
        if outcome.pending and self.power_cycle:
            self._note_power_cycle(run, self._cycle(run, options, self.power_cycle.alone))
        with self._failing_alone(run):
            return self.observe(run)

    def may_need_power_cycle(self, outputs: Values) -> bool:
        old, new = (
            {key: values.get(key, {}) for key in self.read_at_boot if key in self.values()}
            for values in (outputs, self.values())
        )
        return any(change is not Change.DELETE for _, change in differences(old, new))

    def observe(self, run: Run) -> Seen:
        outcome = self._converge(run, replace(self._options(run), check=True))
        found = {to_camel(name): value for name, value in outcome.found.items()}
        warnings = (
            *outcome.notes,
            *(f"{AWAITS_POWER_CYCLE}: {line}" for line in outcome.pending),
            *(f"firmware {line}" for line in outcome.mismatches),
        )
        if outcome.changes:
            return Seen(found, drift=() if found else tuple(outcome.changes), warnings=warnings)
        # All is done that can be, so what still differs waits for a power cycle.
        return Seen(found, pending=_among(self.values(), found), warnings=warnings)

    def credentials(self, config: Config) -> str:
        accounts = getattr(config, f"{self.role}_accounts")
        parts = (part for a in accounts for part in (a.name, a.password, a.role, a.state))
        key = f"{self.role}_password"
        # The lab has passwords of its own, which the environment does not override.
        return digest(
            self.device, [getattr(config, key) if config.lab else config.password(key), *parts]
        )

    def _settings(self, run: Run) -> Settings:
        accounts = [
            Account(a.name, a.password.get_secret_value(), a.role, a.state == "absent")
            for a in getattr(run.config, f"{self.role}_accounts")
        ]
        return Settings(
            host_name=self.host_name,
            address=self.address,
            gateway=str(self.gateway or ""),
            ntp=self.ntp,
            ipmi=self.ipmi,
            accounts=accounts,
            firmware=self.firmware,
        )

    def _options(self, run: Run) -> Options:
        old_password = run.password(f"{self.role}_old_password")
        return replace(self._power_options(run), old_password=old_password)


class Bmc(Controller):
    """The BMC of a server, a compute tray or an NVLink switch tray."""

    role = "bmc"
    read_at_boot = ("bios", "bootOrder")

    bios: dict[str, str] = Field(default_factory=dict)
    boot_order: tuple[str, ...] = ()
    power: Power = Power.UNCHANGED
    """What its first update does to the host. Later ones leave that to the operator."""

    def _converge(self, run: Run, options: Options, is_first: bool = False) -> Outcome:
        power = self.power if is_first else Power.UNCHANGED
        wanted = replace(
            self._settings(run), bios=self.bios, boot_order=self.boot_order, power=power
        )
        rack = self._checked_rack(run) if is_first or options.reboot else None
        endpoint = self._endpoint(run, "bmc", self)
        outcome = redfish.converge(endpoint, wanted, replace(options, rack=rack))
        if "power: off -> on" in outcome.changes:
            run.started.add(self.server)
        return outcome

    def _cycle(self, run: Run, options: Options, alone: bool) -> Outcome:
        with run.reboots.slot(self.device, alone=alone):
            return self._converge(run, replace(options, reboot=True))


class Dpu(Controller):
    """A BlueField, through its own BMC."""

    role = "dpu"
    read_at_boot = ("mode", "zeroTrust", "bfbVersion")

    mode: Literal["", "dpu", "nic"] = ""
    zero_trust: bool | None = None
    host_rshim: bool | None = None
    bfb_url: str = ""
    bfb_version: str = ""
    host_bmc: Device | None = None
    """Through which its server is power-cycled."""
    siblings: tuple[Device, ...] = ()
    """The server's other cards, which take the same settings in the same power cycle."""

    def _card(self) -> Card:
        return Card(self.mode, self.zero_trust, self.host_rshim, self.bfb_url, self.bfb_version)

    def _converge(self, run: Run, options: Options, is_first: bool = False) -> Outcome:
        with self._server_lock(run):
            endpoint, is_booting = self._endpoint(run, "dpu", self), self.server in run.started
            return bluefield.converge(
                endpoint, self._settings(run), self._card(), options, is_booting=is_booting
            )

    def _cycle(self, run: Run, options: Options, alone: bool) -> Outcome:
        if not self.host_bmc:
            remedy = "Cycle its power by hand, or turn `aifactory:allowReboot` off."
            raise DeviceError(self.device, "its server has no BMC to cut the power", remedy)
        cards = [
            (self._endpoint(run, "dpu", place), self._card()) for place in (self, *self.siblings)
        ]
        options = replace(options, rack=self._checked_rack(run))
        with self._server_lock(run), run.reboots.slot(self.device, alone=alone):
            # A sibling whose turn has not come may still be on its old password.
            for sibling, _ in cards[1:]:
                bluefield.converge(sibling, Settings(), Card(), options)
            return bluefield.cycle_node(self._endpoint(run, "bmc", self.host_bmc), cards, options)

    def _server_lock(self, run: Run) -> Lock:
        """A card does not answer while a sibling cycles their server."""
        return run.locks[(self.host_bmc or self).device]


def _among(wanted: Values, found: Values) -> Values:
    """The wanted values of the settings in `found`."""
    return {
        key: _among(wanted[key], value) if isinstance(value, dict) else wanted[key]
        for key, value in found.items()
    }
