"""The page of the action of the same name."""

DOCUMENTATION = """
module: dpu_arm_login
short_description: Pin the SSH host key of a BlueField's Arm side, and set its password
version_added: 0.4.0
author: The aifactory project
description:
  - Runs C(ssh) on the control node, with the connection's own address and arguments.
  - Tries O(password), O(old_password) and the factory's, once each.
  - Answers the forced first change.
attributes:
  check_mode:
    description: Logs in, and may pin a new key.
    support: full
options:
  username:
    description: The account.
    type: str
    default: ubuntu
  password:
    description: The one that it is to have.
    type: str
    required: true
  old_password:
    description: The one that it may have now.
    type: str
  pins:
    description: The folder of pins.
    type: path
    required: true
  trust_new:
    description: Whether the key of a card that has none on file is trusted, and filed.
    type: bool
    default: false
  is_new:
    description: Whether the card was replaced, so that its key takes the place of the one on file.
    type: bool
    default: false
  wait_seconds:
    description: For a card that is still booting.
    type: float
    default: 0
"""

EXAMPLES = """
- name: Take a new card off the factory's password
  aifactory.iac.dpu_arm_login:
    password: "{{ vault_dpu_arm_password }}"
    pins: pins
    trust_new: true
"""

RETURN = """
known_hosts:
  description: The file that holds the card's host key.
  returned: success
  type: str
"""
