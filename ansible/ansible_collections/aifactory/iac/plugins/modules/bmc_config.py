"""The page of the action of the same name."""

DOCUMENTATION = """
module: bmc_config
short_description: Set up a server's BMC, its BIOS and its power, over Redfish
version_added: 0.2.0
author: The aifactory project
description:
  - Works from the control node, in one session. What is not given is left as it is.
  - BIOS attributes and the boot order are staged, and are pending until the next boot.
  - A host of the group C(node_bmcs) is started only if the NVLink switch trays of its rack are
    ready, as M(aifactory.iac.nvlink_rack) sees it.
extends_documentation_fragment: [aifactory.iac.connection.redfish, aifactory.iac.connection.tls]
attributes:
  check_mode:
    description: Logs in and reads.
    support: full
  diff_mode:
    description: Prints a line for each change.
    support: full
options:
  settings:
    description:
      - With C(bios), C(boot_order) and C(firmware), as in a site file.
      - If C(bios) or C(boot_order) is given, even empty, what an earlier run staged there and
        this one lacks is unstaged.
    type: dict
    default: {}
  power:
    description: The state of the host. V(started-once) leaves one off that a run has seen on.
    type: str
    choices: [unchanged, started, started-once, stopped]
    default: unchanged
  reboot:
    description: Whether to power-cycle a running host for what is pending.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Stop a server
  aifactory.iac.bmc_config:
    host: "{{ ansible_host }}"
    password: "{{ vault_bmc_password }}"
    tls: pinned
    power: stopped
"""

RETURN = """
changes:
  description: What was changed, or in check mode would be.
  returned: always
  type: list
  elements: str
pending:
  description: What waits for a power cycle.
  returned: always
  type: list
  elements: str
firmware:
  description: The versions that were read, by id.
  returned: always
  type: dict
mismatches:
  description: The firmware that is not as asked.
  returned: always
  type: list
  elements: str
"""
