"""The way to the devices of a running lab, from the folder that `aifactory lab up` wrote."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import yaml
from pydantic import SecretStr

from aifactory_iac.common.errors import InputError
from aifactory_iac.drivers.tls import Mode
from aifactory_iac.pulumi.provider.config import Config
from aifactory_iac.pulumi.provider.resource import Values

_PASSWORD_FILES = {
    "switch_password": "password",
    "nvlink_password": "nvlink-password",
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


@dataclass(frozen=True)
class LabFolder:
    hosts: dict[str, Values]
    """The inventory's variables, by the host's name and by its id."""
    defaults: Values

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            groups = json.loads((folder / "inventory/hosts.yml").read_bytes())["all"]["children"]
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
