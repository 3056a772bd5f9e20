---
galaxy_info:
  author: The aifactory project
  description: Brings Cumulus Linux switches to their planned releases, in safe waves.
  license: Apache-2.0
  min_ansible_version: "2.19"
