---
galaxy_info:
  author: The aifactory project
  description: Sets up the Arm side of each BlueField that is in DPU mode.
  license: Apache-2.0
  min_ansible_version: "2.19"
