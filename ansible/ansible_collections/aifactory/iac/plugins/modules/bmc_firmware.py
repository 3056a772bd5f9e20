"""The page of the action of the same name."""

DOCUMENTATION = """
module: bmc_firmware
short_description: Update the firmware of one rack's machines, over Redfish
version_added: 0.2.0
author: The aifactory project
description:
  - Installs the site's images where the versions differ, stops the host, restarts the BMC, starts
    the host and checks the versions. It drains nothing, and leaves a host that is off alone.
  - It reaches each BMC with the variables of the role C(aifactory.iac.bmc).
attributes:
  check_mode:
    description: Logs in and reads.
    support: full
options:
  bmcs:
    description: The BMCs of one rack, which are updated at once. With none, the task's own host is
      only compared.
    type: list
    elements: str
    default: []
  folder:
    description: Where the image files are, and the marks of unfinished updates.
    type: path
    required: true
  task_seconds:
    description: The time to install one image.
    type: float
    default: 3600
  shutdown_seconds:
    description: The time for an operating system to stop, before the power is cut.
    type: float
    default: 120
  boot_seconds:
    description: The time for a BMC to restart, and for a machine to start and show its new
      versions.
    type: float
    default: 1800
"""

EXAMPLES = """
- name: Update one server
  aifactory.iac.bmc_firmware:
    bmcs: ["{{ inventory_hostname }}"]
    folder: firmware
"""

RETURN = """
changes:
  description: What was done, or would be.
  type: list
  elements: str
  returned: success
rack:
  description: The group of the host's rack.
  type: str
  returned: without O(bmcs)
is_off:
  description: Whether the host is off, and is left so.
  type: bool
  returned: without O(bmcs)
is_unfinished:
  description: Whether an earlier update did not end.
  type: bool
  returned: without O(bmcs)
"""
