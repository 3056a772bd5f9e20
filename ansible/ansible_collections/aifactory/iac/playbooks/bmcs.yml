---
- name: Set up the BMCs
  hosts: bmcs
  gather_facts: false
  strategy: ansible.builtin.linear
  roles:
    - aifactory.iac.bmc
