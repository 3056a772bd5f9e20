"""The page of the action of the same name."""

DOCUMENTATION = """
module: nvue_config
short_description: Replace a Cumulus Linux switch's config, under a rollback timer
version_added: 0.2.0
author: The aifactory project
description:
  - Reads the switch through the NVUE API, from the control node. If its config differs from the
    file, applies the file, checks its health, confirms and saves, all in one call.
  - The change is undone if a BGP session or a bond that was up, and is in the new config too,
    stays down, or if EVPN routes stop arriving.
  - It is also undone if a new connection cannot log in, or if OOB is cut off behind the switch.
  - It refuses another device or site, and the loss of a link that is up or of a setting made by
    hand, until O(allow) has the word that the refusal gives. It waits while another run changes
    the switch or a partner.
  - It never gives a node in service to another tenant, and keeps a parked node's ports down.
  - The settings of the API, SSH and certificates are never removed, nor are accounts and login
    servers that the site's C(access) never named.
  - It knows nothing of other hosts' turns. The role C(aifactory.iac.switch) adds the waves.
extends_documentation_fragment: [aifactory.iac.connection.switch, aifactory.iac.connection.tls]
attributes:
  check_mode:
    description: Has the switch compare a pending revision, which is then discarded.
    support: full
  diff_mode:
    description: Prints C(nv set) and C(nv unset) lines, with secrets masked.
    support: full
options:
  src:
    description: The whole config, as C(nv config replace) takes it.
    type: path
    required: true
  backups:
    description: The folder that gets the old config before each change. Without it, none is kept.
    type: path
  keep:
    description: More branches that are never removed, such as V(system snmp-server).
    type: list
    elements: str
    default: []
  allow:
    description: The words that refusals have given, each of which allows one move, loss or rename.
    type: list
    elements: str
    default: []
  devices:
    description:
      - The plan's C(devices.csv). A link to a device that it no longer has may be taken away.
    type: path
  behind:
    description:
      - Hosts of the inventory that the change must not cut off, as the lists C(oob_leaves),
        C(switches) and C(bmcs). The inventory has them in C(aifactory_behind).
    type: dict
    default: {}
  snapshot:
    description: Whether to keep a copy of O(src) until the playbook ends, if the switch differs.
    type: bool
    default: false
  surveyed:
    description:
      - The C(folder) of M(aifactory.iac.nvue_survey). If that has this host's result, check mode
        returns it, and does not read the switch again.
    type: path
  secrets:
    description:
      - By name, the values of the config's references, such as C(secret:tacacs_key).
      - One that is not here is read from the environment, as E(AIFACTORY_SECRET_TACACS_KEY).
    type: dict
    default: {}
  partners:
    description:
      - Hosts of the inventory that must be up and not drained, or else a configured switch is
        not changed.
      - Each is asked at its own C(ansible_host), with its own C(switch_port), C(switch_username)
        or C(ansible_user), and C(switch_password) or C(ansible_password), where it has them.
    type: list
    elements: str
    default: []
  witnesses:
    description:
      - Hosts of the inventory that are asked if a node which is new to the switch is between two
        tenants. The inventory has them in C(aifactory_witnesses).
    type: list
    elements: str
    default: []
  parked:
    description: RV(parked) of a check, in place of O(witnesses).
    type: dict
    default: {}
  release:
    description:
      - The release that the switch must run, such as V(5.16.1), or V("5.16") for any patch level.
      - Empty takes any.
    type: str
    default: ""
  apply_seconds:
    description: The time for the switch to apply a config.
    type: float
    default: 300
  settle_seconds:
    description: The pause between the apply and the health check.
    type: float
    default: 10
  health_seconds:
    description: The time for BGP sessions, EVPN routes and bonds to come back.
    type: float
    default: 90
  rollback_seconds:
    description: The switch's rollback timer. It must outlast the pause and the health check.
    type: int
    default: 300
"""

EXAMPLES = """
- name: Put a backup back
  aifactory.iac.nvue_config:
    src: backups/fra1-ns-p01-leaf01/20260101T120000.000000Z.yaml
    host: "{{ ansible_host }}"
    password: "{{ vault_switch_password }}"
    tls: pinned
"""

RETURN = """
commands:
  description: The difference, as one would type it.
  returned: success
  type: list
  elements: str
  sample: ["nv set system hostname fra1-ns-p01-leaf01"]
disruptions:
  description: What the change does to the traffic or the logins of a switch in service.
  returned: when it affects either
  type: list
  elements: str
was_drained:
  description: Whether the switch was drained before.
  returned: success
  type: bool
was_new:
  description: Whether the switch had no BGP config before.
  returned: success
  type: bool
parked:
  description: By id, the nodes whose ports it holds down, since they are between two owners.
  returned: when there are any
  type: dict
snapshot:
  description: The copy of the config.
  returned: when one was asked for and kept
  type: str
backup:
  description: The file with the old config.
  returned: when one was written
  type: str
"""
