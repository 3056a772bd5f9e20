"""The page of the action of the same name."""

DOCUMENTATION = """
module: waves
short_description: Put the switches that have a change coming in a safe order
version_added: 0.2.0
author: The aifactory project
description:
  - Run it once for the play. It reads each host's C(aifactory_wave), and touches no device.
  - Switches that have no BGP config yet come first, together. Then come those that are drained,
    then one canary, and then the rest, wave by wave.
attributes:
  check_mode:
    description: It changes nothing in any mode.
    support: full
options:
  survey:
    description:
      - The name under which each host has registered M(aifactory.iac.nvue_config) in check mode.
    type: str
    required: true
  matching:
    description: Hosts that need no such result, from M(aifactory.iac.nvue_survey).
    type: list
    elements: str
    default: []
  batch_size:
    description: A wave with more switches than this is cut into several batches.
    type: int
    default: 64
"""

EXAMPLES = """
- name: Order the changes
  aifactory.iac.waves:
    survey: switch_dry_run
  run_once: true
  register: rollout
"""

RETURN = """
batches:
  description: Lists of host names. Finish each before the next starts.
  returned: success
  type: list
  elements: list
batch_of:
  description: By host name, the number of its batch, counted from 1.
  returned: success
  type: dict
"""
