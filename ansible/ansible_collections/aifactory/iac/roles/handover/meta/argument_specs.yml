---
argument_specs:
  main:
    short_description: Drain the nodes that change tenant, and shut their ports
    description:
      - This is the first step of the playbook C(aifactory.iac.handover), whose other steps are further task files of the role.
      - It reaches the switches with the variables of the role C(aifactory.iac.switch).
    author: The aifactory project
    options:
      handover_allow:
        description: The words that refusals have given, such as V(no-wipe:operator:red).
        type: list
        elements: str
        default: []
      handover_wipe_command:
        description: A shell command that wipes the node in E(AIFACTORY_NODE). It runs on the control node, once for each.
        type: str
        default: ""
      handover_wipe_tasks:
        description: A file of tasks that wipe a node. They run after the command, with the parked node as their host.
        type: str
        default: ""
      handover_wipe_seconds:
        description: The time for the command, and for each of the tasks.
        type: int
        default: 7200
      handover_drain_seconds:
        description: The time for the jobs to end. After it, the node stays with its old owner.
        type: int
        default: 3600
      handover_grace_seconds:
        description: The time for a controller or a node to answer, beyond what it has to wait for.
        type: int
        default: 120
      handover_boot_seconds:
        description: The time for a node that has joined to answer SSH.
        type: int
        default: 1800
      handover_known_hosts:
        description: The file from which a wiped node's SSH host key is dropped.
        type: str
        default: ~/.ssh/known_hosts
