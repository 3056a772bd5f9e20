---
- name: Set up the BlueField DPUs
  hosts: dpus
  gather_facts: false
  strategy: ansible.builtin.linear
  roles:
    - aifactory.iac.dpu
