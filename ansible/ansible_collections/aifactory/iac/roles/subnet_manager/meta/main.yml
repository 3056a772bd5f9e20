---
galaxy_info:
  author: The aifactory project
  description: Names InfiniBand adapters, and sets up OpenSM or gives UFM its files.
  license: Apache-2.0
  min_ansible_version: "2.19"
