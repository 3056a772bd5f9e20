---
- name: Set up the server
  hosts: m-u001-n01
  gather_facts: false
  vars_files:
    - "{{ molecule_ephemeral_directory }}/host/variables.yml"
  vars:
    # This kernel may have no bonds.
    node_require_bonds: false
  roles:
    - aifactory.iac.node
