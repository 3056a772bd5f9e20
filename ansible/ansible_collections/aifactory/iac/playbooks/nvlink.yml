---
- name: Set up the NVLink switch trays and NMX-C
  hosts: nvlink_switches
  gather_facts: false
  strategy: ansible.builtin.linear
  roles:
    - aifactory.iac.nvlink
