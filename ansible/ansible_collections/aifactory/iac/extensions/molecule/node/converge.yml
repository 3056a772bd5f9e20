---
- name: Set up the server
  hosts: m-u001-n01
  gather_facts: false
  vars_files:
    - "{{ molecule_ephemeral_directory }}/host/variables.yml"
  vars:
    node_pci:
      mgmt: "0000:0b:00.0"
      ew1p1: "0000:11:00.0"
      ew2p1: "0000:12:00.0"
      ew3p1: "0000:13:00.0"
      ew4p1: "0000:14:00.0"
      ns1: "0000:20:00.0"
      ns2: "0000:20:00.1"
  roles:
    - aifactory.iac.node
