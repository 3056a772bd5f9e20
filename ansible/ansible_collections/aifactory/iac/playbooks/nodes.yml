---
- name: Set up the servers' networking
  hosts: nodes:support:ufm
  gather_facts: false
  become: true
  force_handlers: true
  roles:
    - aifactory.iac.node
