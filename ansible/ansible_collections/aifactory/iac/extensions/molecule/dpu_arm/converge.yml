---
- name: Set up the Arm side
  hosts: m-u001-n01-dpu-arm
  gather_facts: false
  vars_files:
    - "{{ molecule_ephemeral_directory }}/host/variables.yml"
    - vars/card.yml
  roles:
    - aifactory.iac.dpu_arm
