"""An inventory that points at the lab. It names only what the lab serves."""

from pathlib import Path

from aifactory_iac.emit.inventory import grouped, inventory_text
from aifactory_iac.emit.yaml_text import dump
from aifactory_iac.intent.hosts import BESIDE_INVENTORY, Host, hosts, site_variables
from aifactory_iac.intent.tree import Tree
from aifactory_iac.lab.certificates import LOOPBACK
from aifactory_iac.lab.devices import Lab

_FOLDER = "{{ inventory_dir }}/.."
_GENERATED = f"{_FOLDER}/../generated"
_SETTINGS: Tree = {
    "aifactory_generated": _GENERATED,
    "switch_password": "{{ lookup('ansible.builtin.file', inventory_dir ~ '/../password') }}",
    "switch_tls": "pinned",
    "switch_pins": f"{_FOLDER}/pins",
    "switch_backups": f"{_FOLDER}/backups",
}
_MODEL_TIMING = {
    "switch_settle_seconds": 0,
    "switch_health_seconds": 2,
    "switch_rollback_seconds": 20,
}
_REAL_TIMING = {"switch_settle_seconds": 3, "switch_request_seconds": 120}


def write_inventory(lab: Lab, folder: Path) -> None:
    """`folder` stands beside the site's `generated`."""
    timing = _REAL_TIMING if lab.dataplane else _MODEL_TIMING
    served = (_on_loopback(lab, host) for host in hosts(lab.plan) if host.name in lab.listeners)
    files = {
        "inventory/hosts.yml": inventory_text(grouped(served)),
        "inventory/group_vars/all/00-lab.yml": dump(site_variables(lab.plan) | _SETTINGS | timing),
        **{f"pins/{name}.pem": listener.certificate for name, listener in lab.listeners.items()},
    }
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def _on_loopback(lab: Lab, host: Host) -> Host:
    own = {
        "ansible_host": LOOPBACK,
        "aifactory_config": host.variables["aifactory_config"].replace(
            BESIDE_INVENTORY, _GENERATED
        ),
        "switch_port": lab.listeners[host.name].port,
    }
    return host._replace(variables=host.variables | own)
