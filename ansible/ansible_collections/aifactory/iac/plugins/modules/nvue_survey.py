"""The page of the action of the same name."""

DOCUMENTATION = """
module: nvue_survey
short_description: Compare all switches of a play with their configs, in one task
version_added: 0.3.0
author: The aifactory project
description:
  - Run it once for the play. It does what M(aifactory.iac.nvue_config) does in check mode, for each
    host with that host's own variables, and for as many at once as Ansible has forks.
  - Starting a task for a host takes Ansible longer than reading the switch, so a play is faster if
    the switches in RV(matching) take no further task.
  - It never fails for a switch. A switch that differs, is refused or does not answer gets that as
    its own result from M(aifactory.iac.nvue_config), with RV(folder) as C(surveyed).
  - It leaves out a host for which the task's condition is false, or whose variables are not valid.
attributes:
  check_mode:
    description: It changes nothing in any mode.
    support: full
options:
  arguments:
    description:
      - The name of the variable that holds a host's options for M(aifactory.iac.nvue_config).
      - It sets C(snapshot) itself, and takes C(witnesses) from C(aifactory_witnesses).
    type: str
    required: true
  generated:
    description: The output folder. No switch is read if that is out of date.
    type: str
    default: ""
  unless:
    description: The name of a variable. A host that has it is left out.
    type: str
  variables:
    description: What a host's variables must be, as the C(options) of a role's argument spec.
    type: dict
    default: {}
"""

EXAMPLES = """
- name: Compare all switches with their configs
  aifactory.iac.nvue_survey:
    arguments: comparison
  vars:
    comparison:
      src: "{{ aifactory_config }}"
      host: "{{ ansible_host }}"
      password: "{{ vault_switch_password }}"
  run_once: true
  register: survey
"""

RETURN = """
matching:
  description: The switches that were read, and have nothing to change.
  returned: success
  type: list
  elements: str
in_recap:
  description:
    - Whether Ansible's recap counts each switch in RV(matching) as ok, with no task of its own.
    - That takes a callback which comes with the collection's playbooks.
  returned: success
  type: bool
is_fresh:
  description: If false, M(aifactory.iac.fresh_output) has an error or a warning for O(generated).
  returned: success
  type: bool
folder:
  description: Holds each switch's result until the playbook ends.
  returned: success
  type: str
"""
