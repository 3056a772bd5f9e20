---
slurm_packages: {}
# The control groups are the machine's own, so Slurm must leave them alone.
slurm_cgroup_settings: {CgroupPlugin: disabled}
slurm_settings:
  ProctrackType: proctrack/linuxproc
  TaskPlugin: task/none
  # Shortens the wait for a backup that is taking over.
  SlurmctldTimeout: 20
