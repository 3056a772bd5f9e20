"""The page of the action of the same name."""

DOCUMENTATION = """
module: lldp_file
short_description: Keep or forget a server's LLDP neighbours, on the control node
version_added: 0.2.0
author: The aifactory project
description:
  - Unlike a delegated copy, it starts no process, which counts with thousands of servers.
  - It changes nothing on the server, and so never reports a change.
attributes:
  check_mode:
    description: Leaves O(dest) as it is.
    support: full
options:
  dest:
    description: The file.
    type: path
    required: true
  content:
    description: The output of C(lldpctl -f json). Without it, the file is removed.
    type: str
"""

EXAMPLES = """
- name: Save this server's neighbours
  aifactory.iac.lldp_file:
    dest: lldp/{{ inventory_hostname }}.json
    content: "{{ heard.stdout }}"
"""

RETURN = ""
