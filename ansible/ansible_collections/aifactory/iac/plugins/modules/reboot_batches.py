"""The page of the action of the same name."""

DOCUMENTATION = """
module: reboot_batches
short_description: Put the machines that wait for a power cycle in batches
version_added: 0.2.0
author: The aifactory project
description:
  - Run it once for the play. NVLink switch trays go one by one, then nodes a few at a time, and
    then each other machine alone. The server that runs Ansible is left out.
attributes:
  check_mode:
    description: It changes nothing in any mode.
    support: full
options:
  dry_run:
    description:
      - The name under which each host has registered M(aifactory.iac.bmc_config) or
        M(aifactory.iac.dpu_config).
    type: str
    required: true
  batch_size:
    description: The most nodes in one batch.
    type: int
    default: 4
"""

EXAMPLES = """
- name: Put the machines in batches
  aifactory.iac.reboot_batches:
    dry_run: bmc_result
  run_once: true
  register: order
"""

RETURN = """
batches:
  description: For each batch and each of its machines, the names of the controllers.
  returned: success
  type: list
  elements: list
"""
