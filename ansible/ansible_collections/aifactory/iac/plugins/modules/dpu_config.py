"""The page of the action of the same name."""

DOCUMENTATION = """
module: dpu_config
short_description: Set up a BlueField DPU and its BMC, over Redfish
version_added: 0.2.0
author: The aifactory project
description:
  - Works from the control node. What is not given is left as it is.
  - The mode, zero trust and the image need a power cycle of the host. Without O(host_bmc) they are
    reported as pending, and are not even staged.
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
      - With C(mode) (V(dpu) or V(nic)), C(zero_trust), C(host_rshim), C(bfb_url), C(bfb_version)
        and C(firmware).
    type: dict
    default: {}
  is_booting:
    description: Whether its node has just been started. Its BMC then gets five minutes to answer.
    type: bool
    default: false
  host_bmc:
    description:
      - A host of the inventory, through which the node is power-cycled if anything is pending.
      - It is asked at its own C(ansible_host), with its own C(bmc_) variables.
    type: str
  siblings:
    description:
      - The node's other DPUs, which share that power cycle. Each has its own C(dpu_) variables,
        and its own C(aifactory_dpus) as its settings.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: See whether a card is in NIC mode
  aifactory.iac.dpu_config:
    host: "{{ ansible_host }}"
    password: "{{ vault_dpu_password }}"
    tls: pinned
    settings: {mode: nic}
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
