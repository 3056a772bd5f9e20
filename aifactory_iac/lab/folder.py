"""The folder `lab` beside a site file, which holds all that a lab leaves on the disk."""

import fcntl
import json
import os
import secrets
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from aifactory_iac.common.errors import InputError
from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.hosts import Host
from aifactory_iac.intent.inventory import BESIDE_INVENTORY, hosts, site_variables
from aifactory_iac.lab.devices import Lab
from aifactory_iac.lab.redfish.accounts import FACTORY_PASSWORD
from aifactory_iac.lab.renames import names_between
from aifactory_iac.lab.server import LOOPBACK
from aifactory_iac.outputs.inventory import grouped, inventory_text, variables_of_groups
from aifactory_iac.outputs.yaml_text import dump
from aifactory_iac.plan import Plan

_MARK = "# aifactory's lab. `aifactory lab down` removes this folder.\n*\n"
_FOLDER = "{{ inventory_dir }}/.."
_GENERATED = f"{_FOLDER}/../generated"
_FROM_FILE = "{{{{ lookup('ansible.builtin.file', inventory_dir ~ '/../{}') }}}}"
_SETTINGS: Tree = {
    "aifactory_generated": _GENERATED,
    "switch_password": _FROM_FILE.format("password"),
    "switch_reattempt_seconds": 0,
    "switch_tls": "pinned",
    "switch_pins": f"{_FOLDER}/pins",
    "switch_backups": f"{_FOLDER}/backups",
    "cables_folder": f"{_FOLDER}/lldp",
}
_CONTROLLER_SETTINGS: Tree = {
    **{f"{role}_tls": "pinned" for role in ("bmc", "dpu", "nvlink")},
    **{f"{role}_pins": f"{_FOLDER}/pins" for role in ("bmc", "dpu", "nvlink")},
    **{f"{role}_records": f"{_FOLDER}/records" for role in ("bmc", "dpu")},
    **{f"{role}_password": _FROM_FILE.format("bmc-password") for role in ("bmc", "dpu")},
    **{f"{role}_old_password": _FROM_FILE.format("factory-password") for role in ("bmc", "dpu")},
    "nvlink_password": _FROM_FILE.format("nvlink-password"),
    "nvlink_wait_seconds": 3,
}
_UFM_SETTINGS: Tree = {
    "ufm_tls": "pinned",
    "ufm_pins": f"{_FOLDER}/pins",
    "ufm_password": _FROM_FILE.format("ufm-password"),
    "subnet_manager_password": _FROM_FILE.format("subnet-manager-password"),
}
_MODEL_TIMING = {
    "switch_settle_seconds": 0,
    "switch_health_seconds": 2,
    "switch_rollback_seconds": 20,
    "upgrade_drain_seconds": 0,
}
_REAL_TIMING = {
    "switch_settle_seconds": 3,
    "switch_request_seconds": 120,
    "upgrade_drain_seconds": 10,
}


class LabPort(NamedTuple):
    """How to reach the lab's process."""

    port: int
    certificate: str


@dataclass(frozen=True)
class LabFolder:
    site: Path

    @property
    def path(self) -> Path:
        return self.site.parent / "lab"

    @property
    def password(self) -> str:
        return (self.path / "password").read_text()

    @property
    def door(self) -> LabPort:
        return LabPort(*json.loads((self.path / "door").read_text()))

    @property
    def mockups(self) -> dict[str, Path]:
        """By kind of device, the captured trees that the lab was started with."""
        file = self.path / "mockups"
        paths = json.loads(file.read_text()) if file.exists() else {}
        return {kind: Path(path) for kind, path in paths.items()}

    def choose(self, mockups: Mapping[str, Path]) -> None:
        (self.path / "mockups").write_text(json.dumps(mockups, default=str))

    def publish(self, door: LabPort) -> None:
        (self.path / "door").write_text(json.dumps(door))

    def exists(self) -> bool:
        """Raises `InputError` if something else has its name."""
        if not os.path.lexists(self.path):
            return False
        mark = self.path / ".gitignore"
        if self.path.is_symlink() or not mark.is_file() or mark.read_text() != _MARK:
            cause = "the lab needs this name for its own folder"
            raise InputError(cause, "Move what is there.", file=self.path)
        return True

    def create(self) -> None:
        self.remove()
        self.path.mkdir(mode=0o700)
        (self.path / ".gitignore").write_text(_MARK)
        (self.path / "password").touch(mode=0o600)
        (self.path / "password").write_text(secrets.token_urlsafe())

    def remove(self) -> None:
        if self.exists():
            shutil.rmtree(self.path)

    def claim(self) -> IO[str]:
        """The lock lasts as long as the process, so a process id under it is never stale."""
        lock = (self.path / "lock").open("w")
        fcntl.flock(lock, fcntl.LOCK_EX)
        print(os.getpid(), file=lock, flush=True)
        return lock

    def process(self) -> int | None:
        if not (self.exists() and (self.path / "lock").exists()):
            return None
        with (self.path / "lock").open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(lock.read() or 0) or None
        return None


def write_inventory(lab: Lab, folder: Path, built: Plan | None = None) -> None:
    """`folder` stands beside the site's `generated`, which may be `built` from a newer plan."""
    plan = built or lab.plan
    in_lab = {
        name: own for name, own in names_between(plan, lab.plan).items() if own in lab.listeners
    }
    timing = _REAL_TIMING if lab.dataplane else _MODEL_TIMING
    served = (_on_loopback(lab, h, in_lab[h.name]) for h in hosts(plan) if h.name in in_lab)
    variables = site_variables(plan) | _SETTINGS | _CONTROLLER_SETTINGS | _UFM_SETTINGS | timing
    files = {
        # Ansible would parse a .yml twice, the first time to look for a plugin's name.
        "inventory/hosts.json": inventory_text(grouped(served), variables_of_groups(plan)),
        "inventory/group_vars/all/00-lab.yml": dump(variables),
        **{f"pins/{name}.pem": lab.listeners[own].certificate for name, own in in_lab.items()},
    }
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    passwords = {
        "bmc-password": lab.controllers.bmc_password,
        "factory-password": FACTORY_PASSWORD,
        "nvlink-password": lab.controllers.tray_secret,
        "ufm-password": lab.ufms.password,
        "subnet-manager-password": lab.ufms.secret,
    }
    for name, password in passwords.items():
        (folder / name).touch(mode=0o600)
        (folder / name).write_text(password)


def _on_loopback(lab: Lab, host: Host, name_in_lab: str) -> Host:
    port = lab.listeners[name_in_lab].port
    own: Tree
    if name_in_lab in lab.switches:
        config = host.variables["aifactory_config"].replace(BESIDE_INVENTORY, _GENERATED)
        own = {"aifactory_config": config, "switch_port": port}
    elif bmc := lab.controllers.bmcs.get(name_in_lab):
        role = "dpu" if "dpus" in host.groups else "bmc"
        own = {f"{role}_port": port, f"{role}_username": bmc.accounts.administrator}
    elif name_in_lab in lab.ufms.is_dead:
        # Only its API is there, so it is in no group that is reached by SSH.
        own, host = {"ufm_port": port}, host._replace(groups=("partition_ufms",))
    else:
        own = {"nvlink_port": port}
    return host._replace(variables=host.variables | own | {"ansible_host": LOOPBACK})
