---
galaxy_info:
  author: The aifactory project
  description: Makes a cluster with kubeadm, or takes an existing one, and gives it the planned labels, networks and charts.
  license: Apache-2.0
  min_ansible_version: "2.19"
