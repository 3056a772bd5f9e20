---
- name: Set up the GPUs
  hosts: nodes
  gather_facts: false
  become: true
  roles:
    - aifactory.iac.gpu
