"""The page of the action of the same name."""

DOCUMENTATION = """
module: nvue_upgrade
short_description: Drain a Cumulus Linux switch, boot it into another release, and undrain it
version_added: 0.2.0
author: The aifactory project
description:
  - Has the switch fetch and install the image. Then drains it, reboots it, applies its config,
    waits for BGP and EVPN, and undrains it unless the config holds a drain. Its bonds must return.
  - A switch that is drained and runs the release already gets only the steps after the reboot.
  - It takes every option of M(aifactory.iac.nvue_config), and those below.
  - It knows nothing of other hosts' turns. The role C(aifactory.iac.upgrade) adds the waves.
attributes:
  check_mode:
    description: Lists the steps up to the reboot. The image is not fetched.
    support: full
  diff_mode:
    description: Prints the steps as C(nv) commands.
    support: full
options:
  release:
    description: The release to run, such as V(5.17.0).
    type: str
    required: true
  exact:
    description: If false, a switch on a later patch level of the same X.Y stays on it.
    type: bool
    default: true
  image:
    description: The URL that the switch fetches the image from.
    type: str
    default: ""
  drain_seconds:
    description: The pause after the drain, and before the undrain, in which routes spread.
    type: float
    default: 30
  install_seconds:
    description: The time to fetch the image, and the time to install it.
    type: float
    default: 1800
  boot_seconds:
    description: The time for the switch to answer again after its reboot.
    type: float
    default: 1200
"""

EXAMPLES = """
- name: Upgrade one switch
  aifactory.iac.nvue_upgrade:
    src: "{{ aifactory_config }}"
    host: "{{ ansible_host }}"
    password: "{{ vault_switch_password }}"
    tls: pinned
    partners: "{{ aifactory_partners }}"
    release: 5.17.0
    image: http://10.48.0.5:8080/images/cumulus-linux-5.17.0-mlx-amd64.bin
"""

RETURN = """
commands:
  description: The steps, as one would type them.
  returned: success
  type: list
  elements: str
  sample: ["nv action reboot system"]
was_new:
  description: Whether the switch had no BGP config before.
  returned: success
  type: bool
was_drained:
  description: Whether the switch was drained before.
  returned: success
  type: bool
"""
