---
- name: Upgrade the Ethernet switches
  hosts: switches
  gather_facts: false
  strategy: ansible.builtin.linear
  roles:
    - aifactory.iac.upgrade
