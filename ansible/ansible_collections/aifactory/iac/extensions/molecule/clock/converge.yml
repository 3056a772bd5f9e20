---
- name: Set a node's clock
  hosts: m-u001-n01
  gather_facts: false
  vars_files:
    - "{{ molecule_ephemeral_directory }}/host/variables.yml"
  roles:
    - aifactory.iac.clock
