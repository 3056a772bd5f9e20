"""The page of the action of the same name."""

DOCUMENTATION = """
module: device_pin
short_description: Wait for a replaced device, and pin its certificate anew
version_added: 0.2.0
author: The aifactory project
description:
  - Believes whatever answers at the address. Where certificates are not pinned, it only removes an
    old pin.
attributes:
  check_mode:
    description: Asks once. A silent device counts as a change.
    support: full
options:
  host:
    description: The device's address.
    type: str
    required: true
  port:
    description: Its HTTPS port.
    type: int
    default: 443
  tls:
    description: As in M(aifactory.iac.nvue_config).
    type: str
    choices: [verify, pinned, pin-new, insecure]
    default: verify
  pins:
    description: The folder with a file C(<host name>.pem) for each device.
    type: path
    default: pins
  wait_seconds:
    description: The time for it to answer.
    type: float
    default: 1800
"""

EXAMPLES = """
- name: Pin a new BMC
  aifactory.iac.device_pin:
    host: "{{ ansible_host }}"
    tls: pinned
"""

RETURN = """
changed:
  description: Whether the pin differs.
  type: bool
  returned: success
"""
