"""The page of the action of the same name."""

DOCUMENTATION = """
module: nvlink_rack
short_description: Set up an NVL72 rack's switch trays, and wait until NMX-C is ready on one
version_added: 0.2.0
author: The aifactory project
description:
  - Asks NVOS on each host of the group C(nvlink_switches) that is in this host's rack, also under
    C(--limit). Each is asked at its own C(ansible_host), with its own C(nvlink_) variables, which
    the role C(aifactory.iac.nvlink) describes.
  - With O(settings), it configures the trays that are in the play, and starts NMX-C in a rack where
    it has never run. Without them, it changes nothing.
  - On a site with tenants it also sets the rack's partitions. With O(leave) or O(join), it does
    only that, and only in the racks of those trays.
attributes:
  check_mode:
    description: Says what would change.
    support: full
  diff_mode:
    description: Shows the changes as NVUE commands.
    support: full
options:
  settings:
    description: The inventory's C(aifactory_nvlink).
    type: dict
  allow:
    description: The words that warnings and refusals have given, such as C(RACK:restart-nmx-c).
    type: list
    elements: str
    default: []
  leave:
    description: The compute trays to take out of their partitions, and to park.
    type: list
    elements: str
    default: []
  join:
    description: The parked trays to put in their planned partitions.
    type: list
    elements: str
    default: []
  wait_seconds:
    description: The time for trays that are still booting, and for NMX-C to start.
    type: float
    default: 0
"""

EXAMPLES = """
- name: Check this host's rack
  aifactory.iac.nvlink_rack:

- name: Set it up
  aifactory.iac.nvlink_rack:
    settings: "{{ aifactory_nvlink }}"
    wait_seconds: 600
"""

RETURN = """
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
controller:
  description: The tray that runs NMX-C.
  returned: success
  type: str
fault:
  description: With C(cause) and C(remedy).
  returned: failure
  type: dict
"""
