---
galaxy_info:
  author: The aifactory project
  description: Sets up each NVL72 rack's switch trays, and waits until NMX-C is ready on one.
  license: Apache-2.0
  min_ansible_version: "2.19"
