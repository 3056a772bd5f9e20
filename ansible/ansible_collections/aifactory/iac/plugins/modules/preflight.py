"""The page of the action of the same name."""

DOCUMENTATION = """
module: preflight
short_description: List all that is missing or out of reach, and change nothing
version_added: 0.3.0
author: The aifactory project
description:
  - Run it once for the play. It looks at all of the play's hosts, and fails if it finds anything.
  - It looks for a stale output folder, for secrets without a value, and for switches, BMCs, DPUs
    and NVLink trays that do not answer or whose certificate would be refused.
  - It logs in to none of them, since a failed login counts toward a lock-out.
  - Of a server it reports what the playbook C(aifactory.iac.preflight) has found there.
attributes:
  check_mode:
    description: It changes nothing in any mode.
    support: full
options:
  stack:
    description:
      - A stack of the Pulumi project in the working directory. The secrets and the TLS settings
        are then that stack's, and not Ansible's.
    type: str
    default: ""
  seconds:
    description: The time for a device to answer.
    type: float
    default: 5
"""

EXAMPLES = """
- name: List what stands in the way
  aifactory.iac.preflight:
  run_once: true
"""

RETURN = """
findings:
  description: Each with its C(cause), its C(remedy) and all of its C(hosts).
  returned: always
  type: list
  elements: dict
"""
