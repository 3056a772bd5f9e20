---
galaxy_info:
  author: The aifactory project
  description: Gives a newly installed admin server its management addresses, VLAN and routes.
  license: Apache-2.0
  min_ansible_version: "2.19"
