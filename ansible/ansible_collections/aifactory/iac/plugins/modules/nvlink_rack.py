"""The page of the action of the same name."""

DOCUMENTATION = """
module: nvlink_rack
short_description: Check that an NVL72 rack's switch trays are up, with NMX-C on one
version_added: 0.2.0
author: The aifactory project
description:
  - Asks NVOS on each host of the group C(nvlink_switches) that is in this host's rack, also under
    C(--limit). Each is asked at its own C(ansible_host), with its own C(nvlink_) variables, which
    the role C(aifactory.iac.nvlink) describes.
  - It changes nothing.
attributes:
  check_mode:
    description: The same as without.
    support: full
options:
  wait_seconds:
    description: The time for trays that are still booting, and for NMX-C to start.
    type: float
    default: 0
"""

EXAMPLES = """
- name: Check this host's rack
  aifactory.iac.nvlink_rack:
"""

RETURN = """
controller:
  description: The tray that runs NMX-C.
  returned: success
  type: str
fault:
  description: With C(cause) and C(remedy).
  returned: failure
  type: dict
"""
