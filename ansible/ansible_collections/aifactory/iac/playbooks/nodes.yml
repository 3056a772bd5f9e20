---
- name: Set up the servers' networking
  hosts: nodes:support:ufm
  gather_facts: false
  become: true
  roles:
    - aifactory.iac.node
