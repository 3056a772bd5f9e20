"""The page of the action of the same name."""

DOCUMENTATION = """
module: nvue_links
short_description: Save a Cumulus Linux switch's links and LLDP neighbours for aifactory verify
version_added: 0.2.0
author: The aifactory project
description:
  - Reads each port's state, counters and neighbours through the NVUE API, from the control node.
  - It changes nothing on the switch, and so never reports a change.
extends_documentation_fragment: [aifactory.iac.connection.switch, aifactory.iac.connection.tls]
attributes:
  check_mode:
    description: Reads the switch, and leaves O(dest) as it is.
    support: full
options:
  dest:
    description: The file to write. If the switch does not answer, the old one is removed.
    type: path
    required: true
  fec:
    description: Whether to read the errors after FEC, with one request for each port that is up.
    type: bool
    default: true
"""

EXAMPLES = """
- name: Save this switch's links
  aifactory.iac.nvue_links:
    dest: lldp/{{ inventory_hostname }}.json
    host: "{{ ansible_host }}"
    password: "{{ vault_switch_password }}"
    tls: pinned
"""

RETURN = """
dest:
  description: The file, which a check does not write.
  returned: success
  type: str
ports:
  description: How many ports it told of.
  returned: success
  type: int
"""
