---
galaxy_info:
  author: The aifactory project
  description: Drains or resumes nodes, in whichever scheduler has them.
  license: Apache-2.0
  min_ansible_version: "2.19"
