---
galaxy_info:
  author: The aifactory project
  description: Serves DHCP by OOB port or MAC, and ZTP, from the admin servers.
  license: Apache-2.0
  min_ansible_version: "2.19"
