"""Runs on a BlueField's Arm side: hands its settings to the program that keeps them."""

import json
import sys
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: dpu_arm_config
short_description: Set the firmware, bond, bridges, MTU, QoS and LLDP of a BlueField's Arm side
version_added: 0.4.0
author: The aifactory project
description:
  - What takes the host's network away is reported as pending, and only O(step=stage) accepts it.
attributes:
  check_mode:
    description: Only reads, in every step.
    support: full
  diff_mode:
    description: Prints a line for each change.
    support: full
options:
  program:
    description: The text of C(dpus/aifactory-arm) in the output folder.
    type: str
    required: true
  settings:
    description: The card's file in C(dpus/), with the name of its C(node) added.
    type: dict
    required: true
  step:
    description: V(stage) comes before a power cycle, and V(settle) after it.
    type: str
    choices: [set, stage, settle]
    default: set
"""

EXAMPLES = """
- name: Repair drift, and see what waits for a power cycle
  aifactory.iac.dpu_arm_config:
    program: "{{ lookup('ansible.builtin.file', 'generated/dpus/aifactory-arm') }}"
    settings: "{{ lookup('ansible.builtin.file', 'generated/dpus/dpu-arm.json') | from_json }}"
"""

RETURN = """
changes:
  description: What was changed, or in check mode would be.
  returned: success
  type: list
  elements: str
pending:
  description: What waits for a power cycle.
  returned: success
  type: list
  elements: str
"""


def main() -> None:
    options: dict[str, Any] = {
        "program": {"type": "str", "required": True},
        "settings": {"type": "dict", "required": True},
        "step": {"type": "str", "choices": ["set", "stage", "settle"], "default": "set"},
    }
    module = AnsibleModule(options, supports_check_mode=True)
    # In check mode, the card may not have this release of it.
    program = Path(module.tmpdir, "aifactory-arm")
    program.write_text(module.params["program"])
    command = [
        sys.executable,
        str(program),
        "check" if module.check_mode else module.params["step"],
    ]
    code, output, error = module.run_command(command, data=json.dumps(module.params["settings"]))
    if code:
        module.fail_json(msg=error.strip())
    outcome = json.loads(output)
    diff = {"prepared": "\n".join(outcome["changes"])}
    module.exit_json(changed=bool(outcome["changes"]), diff=diff, **outcome)


if __name__ == "__main__":
    main()
