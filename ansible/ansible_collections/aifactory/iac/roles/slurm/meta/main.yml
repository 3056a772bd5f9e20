---
galaxy_info:
  author: The aifactory project
  description: Sets up Slurm's controllers, accounting, login nodes and workers.
  license: Apache-2.0
  min_ansible_version: "2.19"
