"""The page of the action of the same name."""

DOCUMENTATION = """
module: nvue_links
short_description: Save a Cumulus Linux switch's links and LLDP neighbours for aifactory verify
version_added: 0.2.0
author: The aifactory project
description:
  - Reads each port's state, counters and neighbours through the NVUE API, from the control node.
  - It changes nothing on the switch, and so never reports a change.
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
  host:
    description: The address of the API.
    type: str
    required: true
  port:
    description: The port of the API.
    type: int
    default: 8765
  username:
    description: An account that may read.
    type: str
    default: cumulus
  password:
    description:
      - For C(cumulus), the site's secret, from which each switch's password is derived.
      - For another account, its password.
    type: str
    required: true
  old_password:
    description: The site's last secret, while it is being replaced.
    type: str
  tls:
    description: Which certificate to trust. See M(aifactory.iac.nvue_config).
    type: str
    choices: [verify, pinned, pin-new, insecure]
    default: verify
  ca_file:
    description: The authorities for O(tls=verify), instead of the system's.
    type: path
  pins:
    description: The folder with a file C(<host name>.pem) for each switch.
    type: path
    default: pins
  reattempt_seconds:
    description: The pause after a failed login, which is the switch's C(lockout-reattempt).
    type: float
    default: 15
  request_seconds:
    description: The time for one request.
    type: float
    default: 30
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
ports:
  description: How many ports it told of.
  returned: success
  type: int
"""
