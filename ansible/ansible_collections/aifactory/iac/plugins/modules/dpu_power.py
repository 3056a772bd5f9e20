"""The page of the action of the same name."""

DOCUMENTATION = """
module: dpu_power
short_description: Power-cycle the node that a DPU is in
version_added: 0.4.0
author: The aifactory project
description:
  - Works from the control node. A node that is off stays off.
  - A compute tray is refused unless its rack's NVLink switch trays are ready.
attributes:
  check_mode:
    description: Logs in and reads.
    support: full
options:
  host_bmc:
    description: A host of the inventory. It is asked with its own C(bmc_) variables.
    type: str
    required: true
  cycle:
    description: Without it, the action only asks whether it could.
    type: bool
    default: false
  records:
    description: The folder in which a run notes that it has stopped a node.
    type: path
    required: true
  shutdown_seconds:
    description: For the operating system to stop, before the power is cut.
    type: float
    default: 120
  boot_seconds:
    description: For the node to start.
    type: float
    default: 1200
"""

EXAMPLES = """
- name: Power-cycle the node
  aifactory.iac.dpu_power:
    host_bmc: "{{ aifactory_host_bmc }}"
    records: records
    cycle: true
"""

RETURN = """
changes:
  description: What was done, or would be.
  returned: success
  type: list
  elements: str
may_cycle:
  description: False if the node is off.
  returned: success
  type: bool
"""
