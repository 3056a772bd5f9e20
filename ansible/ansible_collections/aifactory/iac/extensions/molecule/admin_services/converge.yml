---
- name: Set up the admin server
  hosts: m-admin01
  gather_facts: false
  vars_files:
    - "{{ molecule_ephemeral_directory }}/host/variables.yml"
  roles:
    - aifactory.iac.admin_services
