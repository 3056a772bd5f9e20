---
galaxy_info:
  author: The aifactory project
  description: Updates the servers' firmware, a rack at a time.
  license: Apache-2.0
  min_ansible_version: "2.19"
