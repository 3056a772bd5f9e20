"""An inventory that points at the lab. It names only what the lab serves."""

from pathlib import Path

from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.hosts import Host
from aifactory_iac.intent.inventory import BESIDE_INVENTORY, hosts, site_variables
from aifactory_iac.lab.devices import Lab
from aifactory_iac.lab.redfish.accounts import FACTORY_PASSWORD
from aifactory_iac.lab.renames import names_between
from aifactory_iac.lab.server import LOOPBACK
from aifactory_iac.outputs.inventory import grouped, inventory_text
from aifactory_iac.outputs.yaml_text import dump
from aifactory_iac.plan import Plan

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


def write_inventory(lab: Lab, folder: Path, built: Plan | None = None) -> None:
    """`folder` stands beside the site's `generated`, which may be `built` from a newer plan."""
    plan = built or lab.plan
    in_lab = {
        name: own for name, own in names_between(plan, lab.plan).items() if own in lab.listeners
    }
    timing = _REAL_TIMING if lab.dataplane else _MODEL_TIMING
    served = (_on_loopback(lab, h, in_lab[h.name]) for h in hosts(plan) if h.name in in_lab)
    variables = site_variables(plan) | _SETTINGS | _CONTROLLER_SETTINGS | timing
    files = {
        "inventory/hosts.yml": inventory_text(grouped(served)),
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
    else:
        own = {"nvlink_port": port}
    return host._replace(variables=host.variables | own | {"ansible_host": LOOPBACK})
