---
galaxy_info:
  author: The aifactory project
  description: Checks that each NVL72 rack's switch trays are up, with NMX-C on one.
  license: Apache-2.0
  min_ansible_version: "2.19"
