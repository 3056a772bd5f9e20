---
galaxy_info:
  author: The aifactory project
  description: Sets up BlueField DPUs through their own BMCs.
  license: Apache-2.0
  min_ansible_version: "2.19"
