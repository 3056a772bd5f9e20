---
- name: Set up the admin server
  hosts: m-admin01
  gather_facts: false
  vars_files:
    - "{{ molecule_ephemeral_directory }}/host/variables.yml"
  vars:
    provisioning_packages: []
    provisioning_password_hash: $6$molecule$not.a.real.hash
  roles:
    - aifactory.iac.provisioning
