---
galaxy_info:
  author: The aifactory project
  description: Sets up a GPU server's daemons, GPUDirect RDMA and health check.
  license: Apache-2.0
  min_ansible_version: "2.19"
