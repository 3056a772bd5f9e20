---
galaxy_info:
  author: The aifactory project
  description: Sets a server's clock from the site's NTP servers.
  license: Apache-2.0
  min_ansible_version: "2.19"
