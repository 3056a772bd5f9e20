---
- name: Set up Kubernetes
  hosts: kubernetes_control_plane:kubernetes_workers
  gather_facts: false
  become: true
  force_handlers: true
  roles:
    - aifactory.iac.kubernetes
