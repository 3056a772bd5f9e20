---
galaxy_info:
  author: The aifactory project
  description: Sets up the BMCs of servers, compute trays and NVLink switch trays.
  license: Apache-2.0
  min_ansible_version: "2.19"
