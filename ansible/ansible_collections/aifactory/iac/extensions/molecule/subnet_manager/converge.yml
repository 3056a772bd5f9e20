---
- name: Set up the subnet manager
  hosts: m-admin01
  gather_facts: false
  vars_files:
    - "{{ molecule_ephemeral_directory }}/host/variables.yml"
  vars:
    subnet_manager_packages: []
  roles:
    - aifactory.iac.subnet_manager
