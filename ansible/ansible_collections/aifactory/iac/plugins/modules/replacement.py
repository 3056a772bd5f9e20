"""The page of the action of the same name."""

DOCUMENTATION = """
module: replacement
short_description: Find the hosts of the one switch or tray that is replaced
version_added: 0.2.0
author: The aifactory project
description:
  - Refuses no name, several, and one that is not an Ethernet switch, a node or an NVLink switch
    tray.
attributes:
  check_mode:
    description: Changes nothing.
    support: full
options:
  name:
    description: The device's.
    type: raw
  cables:
    description: The site's C(plan/cables.csv).
    type: path
    required: true
"""

EXAMPLES = """
- name: Find a tray's hosts
  aifactory.iac.replacement:
    name: fra1-u001-n07
    cables: generated/plan/cables.csv
  run_once: true
"""

RETURN = """
device:
  description: Its name.
  type: str
  returned: success
hosts:
  description: The device, its BMC and its DPUs.
  type: list
  elements: str
  returned: success
neighbours:
  description: The Ethernet switches that a tray is cabled to.
  type: list
  elements: str
  returned: success
"""
