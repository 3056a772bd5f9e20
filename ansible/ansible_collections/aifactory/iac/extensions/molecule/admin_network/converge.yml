---
- name: Set up the management port
  hosts: m-admin01
  gather_facts: false
  vars_files:
    - "{{ molecule_ephemeral_directory }}/host/variables.yml"
  roles:
    - aifactory.iac.admin_network
