---
- name: Update the servers' firmware
  hosts: bmcs
  gather_facts: false
  strategy: ansible.builtin.linear
  roles:
    - aifactory.iac.firmware
