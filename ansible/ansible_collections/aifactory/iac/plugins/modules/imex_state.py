"""Runs on an NVL72 tray: finds whether IMEX has its node list, and whether it may restart."""

import time
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.aifactory.iac.plugins.module_utils.processes import (
    has_systemd,
    host_programs,
)

DOCUMENTATION = """
module: imex_state
short_description: Find whether IMEX has its node list, and whether it may restart
version_added: 0.3.0
author: The aifactory project
description:
  - A restart breaks the tray's NVLink jobs. An idle tray may get a job at any moment, so only one
    that Slurm has drained, or that has never had Slurm's config, may restart.
attributes:
  check_mode:
    description: It changes nothing in any mode.
    support: full
options:
  nodes:
    description: The text of the list that it should have.
    type: str
    required: true
  slurm_node:
    description: The tray's name in Slurm.
    type: str
    required: true
"""

EXAMPLES = """
- name: Read IMEX's state
  aifactory.iac.imex_state:
    nodes: "{{ lookup('ansible.builtin.file', 'nodes_config.cfg') }}"
    slurm_node: "{{ inventory_hostname }}"
"""

RETURN = """
is_running:
  description: Whether the daemon runs.
  returned: always
  type: bool
has_list:
  description: Whether the list is in place, and was so when the daemon started.
  returned: always
  type: bool
must_wait:
  description: Whether the daemon needs a restart, which a job might feel.
  returned: always
  type: bool
is_masked:
  description: Whether its unit is masked.
  returned: always
  type: bool
has_systemd:
  description: Whether systemd runs the server.
  returned: always
  type: bool
"""

_LIST = Path("/etc/nvidia-imex/nodes_config.cfg")
_UNIT = Path("/etc/systemd/system/nvidia-imex.service")


def may_have_jobs(module: AnsibleModule) -> bool:
    if not Path("/etc/slurm/slurm.conf").exists():
        return False
    node = module.params["slurm_node"]
    command = ["sinfo", "--all", "--noheader", f"--nodes={node}", "--format=%T"]
    code, out, _ = module.run_command(command)
    # A tray with a job is `draining`. One that Slurm does not know yet is not listed.
    return bool(code) or not all(state.startswith(("drained", "down")) for state in out.split())


def main() -> None:
    text = {"type": "str", "required": True}
    options: dict[str, Any] = {"nodes": text, "slurm_node": text}
    module = AnsibleModule(options, supports_check_mode=True)
    started = host_programs().get("nvidia-imex")
    has_list = _LIST.exists() and _LIST.read_text().split() == module.params["nodes"].split()
    # A file from the future would ask for a restart on every run.
    if has_list and started and started < _LIST.stat().st_mtime < time.time():
        has_list = False
    module.exit_json(
        is_running=started is not None,
        has_list=has_list,
        must_wait=started is not None and not has_list and may_have_jobs(module),
        is_masked=_UNIT.resolve() == Path("/dev/null"),
        has_systemd=has_systemd(),
    )


if __name__ == "__main__":
    main()
