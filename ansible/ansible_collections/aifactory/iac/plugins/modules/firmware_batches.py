"""The page of the action of the same name."""

DOCUMENTATION = """
module: firmware_batches
short_description: Put the BMCs that have firmware coming in order
version_added: 0.2.0
author: The aifactory project
description:
  - What an earlier run left unfinished goes first, then a rack at a time, and then each support
    server alone. The server that runs Ansible is left out.
attributes:
  check_mode:
    description: Changes nothing.
    support: full
options:
  dry_run:
    description: The variable in which each host has registered M(aifactory.iac.bmc_firmware).
    type: str
    required: true
  held:
    description: The nodes that an earlier run has left drained.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Put the racks in order
  aifactory.iac.firmware_batches:
    dry_run: compared
  run_once: true
"""

RETURN = """
turns:
  description: Each with its C(name), C(bmcs) and C(servers).
  type: list
  elements: dict
  returned: success
"""
