"""What the resources of one `pulumi` command share: the way in to devices, and whose turn it is."""

import hmac
import json
import threading
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import yaml
from pydantic import SecretStr
from pydantic.alias_generators import to_camel

from aifactory_iac.common.errors import DeviceError, InputError
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvlink import Rack
from aifactory_iac.drivers.rollout.limit import ConcurrencyLimit
from aifactory_iac.drivers.tls import Mode, Trust
from aifactory_iac.pulumi.provider.config import Config, Properties, Role, Values
from aifactory_iac.pulumi.provider.report import RunReport

_PASSWORD_FILES = {
    "switch_password": "password",
    "nvlink_password": "nvlink-password",
    "subnet_manager_password": "subnet-manager-password",
    "ufm_password": "ufm-password",
    "bmc_password": "bmc-password",
    "dpu_password": "bmc-password",
    "bmc_old_password": "factory-password",
    "dpu_old_password": "factory-password",
}
_TIMING_VARIABLES = {
    **{
        f"{step}_seconds": f"switch_{step}_seconds"
        for step in ("request", "reattempt", "settle", "health", "rollback")
    },
    "nvlink_seconds": "nvlink_wait_seconds",
}
_PORTS = {"switch": 8765, "bmc": 443, "dpu": 443, "nvlink": 443, "ufm": 443}

_DERIVED = ("switch", "nvlink")
"""Whose passwords come from a secret, so that the old one is needed to log in at all."""


@dataclass(frozen=True)
class LabFolder:
    hosts: dict[str, Values]
    """The inventory's variables, by the host's name and by its id."""
    defaults: Values

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            groups = json.loads((folder / "inventory/hosts.json").read_bytes())["all"]["children"]
            shared = yaml.safe_load((folder / "inventory/group_vars/all/00-lab.yml").read_bytes())
            passwords = {
                key: SecretStr((folder / name).read_text().strip())
                for key, name in _PASSWORD_FILES.items()
            }
        except (OSError, ValueError, LookupError, yaml.YAMLError):
            remedy = "Run `aifactory lab up`, or `pulumi config rm aifactory:lab`."
            raise InputError("no lab is running there", remedy, file=folder.absolute()) from None
        hosts = {n: own for group in groups.values() for n, own in group["hosts"].items() if own}
        hosts |= {own["aifactory_id"]: own for own in hosts.values() if "aifactory_id" in own}
        timing = {key: shared[name] for key, name in _TIMING_VARIABLES.items() if name in shared}
        places = {name: folder / name for name in ("pins", "backups", "records")}
        return cls(hosts, passwords | timing | places | {"tls": Mode.PINNED})

    def variables(self, name: str, device_id: str) -> Values:
        """Pulumi needs no build, so the lab may still know the device by another name."""
        return self.hosts.get(device_id) or self.hosts.get(name, {})

    def under(self, config: Config) -> Config:
        """What the stack sets wins."""
        unset = {k: v for k, v in self.defaults.items() if k not in config.model_fields_set}
        return config.model_copy(update=unset)


class Device(Properties):
    device: str
    """Its name in the plan."""
    host: str
    """Its address on the out-of-band network."""
    device_id: str = ""
    """From its position. It stays the same when the device is renamed."""


class Run:
    def __init__(self, config: Config) -> None:
        self.stack = config
        self.report = RunReport(config)
        self.switches = ConcurrencyLimit(config.switch_batch_size)
        self.reboots = ConcurrencyLimit(config.reboot_batch_size, canary=False)
        self.locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        """For what only one resource may do to a server or a rack at a time."""
        self.racks: dict[str, Rack] = {}
        """Those whose NVLink switch trays have been asked."""
        self.left_out: set[str] = set()
        """The servers whose BMC or DPU has failed, while the others go on."""
        self.parked: set[str] = set()
        """The nodes that are between two owners, and so get nothing of the new one's."""
        self.started: set[str] = set()
        """The servers that it has powered on, whose DPUs are still booting."""
        self.cancelled = threading.Event()

    @cached_property
    def _lab(self) -> LabFolder | None:
        """Read on first use, so that a preview needs no lab."""
        return LabFolder.read(self.stack.lab) if self.stack.lab else None

    @cached_property
    def config(self) -> Config:
        return self._lab.under(self.stack) if self._lab else self.stack

    def cancel(self) -> None:
        """A switch that is on trial finishes it."""
        self.cancelled.set()
        for turnstile in (self.switches, self.reboots):
            turnstile.close("the run was cancelled")

    def address(self, role: Role, place: Device) -> tuple[str, int]:
        if not self._lab:
            return place.host, _PORTS[role]
        if f"{role}_port" not in (own := self._lab.variables(place.device, place.device_id)):
            remedy = "Run `aifactory lab up` again."
            raise DeviceError(place.device, "the lab does not have it", remedy)
        return own["ansible_host"], own[f"{role}_port"]

    def endpoint(self, role: Role, place: Device) -> Endpoint:
        config, name = self.config, place.device
        (host, port), username = self.address(role, place), getattr(config, f"{role}_username")
        if self._lab:
            username = self._lab.variables(name, place.device_id).get(f"{role}_username", username)
        if not (password := self.password(f"{role}_password")):
            remedy = f"Run `pulumi config set --secret aifactory:{to_camel(f'{role}_password')}`."
            raise DeviceError(name, "no password was given", remedy)
        trust = Trust(config.tls, config.ca_file, config.pins.resolve(), lambda _: place.device_id)
        return Endpoint(
            *(name, host, port, username, password, trust, config.request_seconds),
            old_password=self.password(f"{role}_old_password") if role in _DERIVED else "",
            reattempt_seconds=config.reattempt_seconds,
        )

    def password(self, key: str) -> str:
        return self.config.password(key)


def digest(owner: str, secrets: Iterable[SecretStr | str | None]) -> str:
    """Tells that a secret has changed. It is itself kept as a secret. Empty if there is none."""
    texts = [s.get_secret_value() if isinstance(s, SecretStr) else s for s in secrets if s]
    return hmac.new(owner.encode(), repr(texts).encode(), "sha256").hexdigest() if texts else ""
