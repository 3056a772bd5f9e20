---
- name: Set the servers' clocks
  hosts: nodes:support:ufm:!admin
  gather_facts: false
  become: true
  roles:
    - aifactory.iac.clock
