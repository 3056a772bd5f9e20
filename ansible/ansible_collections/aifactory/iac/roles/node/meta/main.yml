---
galaxy_info:
  author: The aifactory project
  description: Gives a server its planned interface names, addresses, routes and RoCE settings.
  license: Apache-2.0
  min_ansible_version: "2.19"
