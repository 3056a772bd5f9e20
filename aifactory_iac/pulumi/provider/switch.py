"""One Ethernet switch's whole config."""

import base64
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Self

from pydantic import Field, model_validator

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.secrets import PREFIX, names_in
from aifactory_iac.common.snippets import Identity
from aifactory_iac.common.trees import Tree, at, merged, only_in
from aifactory_iac.drivers.consent import as_one
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvue import Options, Outcome, converge, health
from aifactory_iac.drivers.nvue.client import connect
from aifactory_iac.drivers.nvue.commands import commands
from aifactory_iac.drivers.nvue.commit_confirm import Timing
from aifactory_iac.drivers.nvue.images import WrongReleaseError
from aifactory_iac.drivers.nvue.manual_changes import LOGINS
from aifactory_iac.drivers.nvue.outages import NEW_ADDRESSES, REMOVALS, Downstream, ManagementPort
from aifactory_iac.drivers.nvue.passwords import identified
from aifactory_iac.drivers.nvue.port_resets import PORT_RESETS
from aifactory_iac.drivers.nvue.secrets import look_up
from aifactory_iac.drivers.run_summary import Kind
from aifactory_iac.drivers.switch_impact import impacts
from aifactory_iac.pulumi.provider.config import Config, Role, Values
from aifactory_iac.pulumi.provider.resource import Change, Resource, Seen
from aifactory_iac.pulumi.provider.run import Device, Run, digest
from aifactory_iac.pulumi.provider.stanzas import from_stanzas, stanzas

_MANAGEMENT = (("interface", "eth0"), ("vrf", "mgmt"), LOGINS)
_SNIPPETS = "system config"


class SwitchConfig(Resource, Device):
    """The NVUE config of a Spectrum switch, applied under its rollback timer."""

    settings: dict[str, str]
    """By the first two words of their path, such as `system ntp`: the settings as JSON.
    Ports that are alike share a profile, and each has a line with the settings that are its own."""
    cumulus: str = ""
    """The release that it must run: 5.16.1, or 5.16 for any patch level."""
    partners: tuple[Device, ...] = ()
    """The switches that carry its traffic while it changes."""
    carries_oob: bool = False
    """Whether other devices are reached through it. Such a switch is never wiped."""
    behind: dict[str, tuple[Device, ...]] = Field(default_factory=dict)
    """What a change must not cut off: `oob_leaves`, `switches` and `bmcs`."""
    neighbourhood: str = ""
    """The ids and names of the devices that it could be cabled to, compressed."""
    witnesses: tuple[Device, ...] = ()
    """Other switches of its nodes, which can tell a replacement if one is between two tenants."""

    advisory = ("partners", "behind", "neighbourhood", "witnesses")

    @model_validator(mode="after")
    def _holds_a_config(self) -> Self:
        if not from_stanzas(self.settings):
            raise ValueError("`settings` is empty")
        return self

    def apply(self, run: Run, before: Values | None) -> Seen:
        options = self._options(run, before)
        witnesses = [self._other(run, witness) for witness in self.witnesses]
        dry_run = self._dry_run(run, replace(options, witnesses=witnesses))
        if dry_run.refusals:
            # Like a failure, it keeps the other switches of the wave from starting.
            run.switches.close(f"{self.device} was refused")
            raise as_one(dry_run.refusals)
        if dry_run.commands:
            partners, behind = self._partners(run, before), self._behind(run)
            options = replace(options, partners=partners, behind=behind, parked=dry_run.parked)
            # A new switch carries no traffic.
            with nullcontext() if dry_run.was_new else run.switches.slot(self.device):
                converge(run.endpoint("switch", self), from_stanzas(self.settings), options)
            run.report.changed(self.device, dry_run.commands)
            run.report.remark(self.device, Kind.DISRUPTIVE, dry_run.disruptions)
        return Seen()

    def changes(self, outputs: Values, config: Config) -> dict[str, Change]:
        """A stack may hold the same config in other stanzas."""
        if (held := outputs.get("settings", self.settings)) != self.settings:
            outputs = outputs | {"settings": stanzas(from_stanzas(held))}
        return super().changes(outputs, config)

    def _differences(self, before: Values, run: Run) -> Iterator[str]:
        old, new = from_stanzas(before["settings"]), from_stanzas(self.settings)
        run.report.remark(self.device, Kind.DISRUPTIVE, impacts(old, new))
        yield from commands(only_in(old, new), only_in(new, old), new, new)
        yield from super()._differences(before | {"settings": self.settings}, run)

    def observe(self, run: Run) -> Seen:
        try:
            dry_run = self._dry_run(run, self._options(run, None))
        except WrongReleaseError as error:
            return Seen({"cumulus": error.running})
        warnings = tuple(str(refusal) for refusal in dry_run.refusals)
        wanted = from_stanzas(self.settings)
        held = merged(_less(wanted, dry_run.added), dry_run.removed)
        if held == wanted:
            return Seen(drift=tuple(dry_run.commands))
        return Seen({"settings": dict.fromkeys(self.settings) | stanzas(held)}, warnings=warnings)

    @classmethod
    def release(cls, run: Run, outputs: Values) -> tuple[str, ...]:
        if not run.stack.wipe_switches:
            return ()
        if outputs.get("carriesOob"):
            return ("it keeps its config, because other devices are reached through it",)
        place = Device(
            device=outputs["device"], host=outputs["host"], device_id=outputs.get("deviceId", "")
        )
        options = options_of(run)
        keep, allow = (*options.keep, *_MANAGEMENT), (*options.allow, REMOVALS, PORT_RESETS)
        options = replace(options, keep=keep, allow=allow, planned=())
        switch = identified(run.endpoint("switch", place), from_stanzas(outputs["settings"]), ())
        converge(switch, {"system": {"hostname": place.device}}, options)
        return ()

    def credentials(self, config: Config) -> str:
        # A preview asks this of every switch, and most sites have no reference.
        refers = any(PREFIX in path + text for path, text in self.settings.items())
        names = sorted(set(names_in(from_stanzas(self.settings)))) if refers else []
        given = _secrets(config)
        values = [f"{name}={look_up(name, given)}" for name in names]
        # While an old secret is given, each switch is due for a password from the new one.
        return digest(self.device, [*values, config.password("switch_old_password")])

    def _dry_run(self, run: Run, options: Options) -> Outcome:
        release = self.cumulus if run.config.check_release else ""
        options = replace(options, check=True, release=release)
        return converge(run.endpoint("switch", self), from_stanzas(self.settings), options)

    def _options(self, run: Run, before: Values | None) -> Options:
        data = base64.b64decode(self.neighbourhood)
        planned = set(zlib.decompress(data).decode().split()) if data else None
        options = replace(options_of(run), planned=planned)
        if before and before["device"] != self.device and "deviceId" not in before:
            # The switch has no id yet, but the stack knows what it was called.
            word = f"{self.device}:was-{before['device']}"
            return replace(options, allow=(*options.allow, word))
        return options

    def _other(self, run: Run, switch: Device) -> Endpoint:
        own = Identity.of(from_stanzas({_SNIPPETS: self.settings.get(_SNIPPETS, "{}")}))
        known = (Identity(own.site, switch.device_id).label,) if own and switch.device_id else ()
        return replace(run.endpoint("switch", switch), identities=known)

    def _behind(self, run: Run) -> Downstream:
        roles: dict[str, Role] = {"switches": "switch", "bmcs": "bmc"}
        ports = (
            ManagementPort(place.device, *run.address(role, place))
            for kind, role in roles.items()
            for place in self.behind.get(kind, ())
        )
        leaves = [self._other(run, leaf) for leaf in self.behind.get("oob_leaves", ())]
        return Downstream(leaves, list(ports))

    def _partners(self, run: Run, before: Values | None) -> list[Endpoint]:
        """A partner that is still to get its first config has carried nothing, and comes later."""
        if not run.config.check_partners:
            return []
        old = (before or {}).get("partners", ())
        known = {partner.get("deviceId", partner["device"]) for partner in old}
        endpoints = ((partner, self._other(run, partner)) for partner in self.partners)
        return [
            endpoint
            for partner, endpoint in endpoints
            if known & {partner.device_id, partner.device} or not _is_new(endpoint)
        ]


def packed(words: Iterable[str]) -> str:
    return base64.b64encode(zlib.compress(" ".join(sorted(words)).encode(), 9)).decode()


def _less(config: Tree, missing: Tree) -> Tree:
    """A branch goes with its last setting."""
    return {
        key: rest if key in missing else value
        for key, value in config.items()
        if key not in missing or (rest := _less(at(config, key), at(missing, key)))
    }


def _is_new(switch: Endpoint) -> bool:
    with suppress(DeviceError), connect(switch) as client:
        return health.is_new(client.config())
    return False


def _secrets(config: Config) -> dict[str, str]:
    return {name: value.get_secret_value() for name, value in config.secrets.items()}


def options_of(run: Run) -> Options:
    config = run.config
    by_setting = {REMOVALS: config.allow_removal, NEW_ADDRESSES: config.allow_address_change}
    return Options(
        keep=[tuple(path.split()) for path in config.switch_keep if path.strip()],
        allow=(*config.switch_allow, *(word for word, is_set in by_setting.items() if is_set)),
        backups=config.backups.resolve(),
        secrets=_secrets(config),
        timing=Timing(
            apply=config.apply_seconds,
            settle=config.settle_seconds,
            health=config.health_seconds,
            rollback=config.rollback_seconds,
        ),
    )
