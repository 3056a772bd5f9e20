---
argument_specs:
  main:
    short_description: Drain or resume nodes, in whichever scheduler has them
    description:
      - Works on Slurm's controller, and on the first server of the control plane or with C(kubernetes_kubeconfig). Run it once
        for the play.
      - A drain waits for the jobs. Only a node that was drained for the same purpose is resumed.
    author: The aifactory project
    options:
      drain_nodes:
        description: The nodes. Those that are no scheduler's workers are left out.
        type: list
        elements: str
        default: []
      drain_state:
        description: See M(aifactory.iac.scheduler_nodes).
        type: str
        choices: [drained, resumed, listed]
        default: drained
      drain_purpose:
        description: One word, which tells this drain from others.
        type: str
        default: maintenance
      drain_job_seconds:
        description: The time for the jobs to end.
        type: float
        default: 86400
      drain_return_seconds:
        description: The time for a node to answer its scheduler, before it is resumed.
        type: float
        default: 1800
