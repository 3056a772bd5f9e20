---
galaxy_info:
  author: The aifactory project
  description: Collects what each switch and server has on its ports, for aifactory verify.
  license: Apache-2.0
  min_ansible_version: "2.19"
