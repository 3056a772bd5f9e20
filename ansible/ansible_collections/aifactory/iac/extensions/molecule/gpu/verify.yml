---
- name: Look at the GPUs
  hosts: m-u001-n01
  gather_facts: false
  vars_files:
    - "{{ molecule_ephemeral_directory }}/host/variables.yml"
  tasks:
    - name: See that each has joined the NVLink fabric
      ansible.builtin.command: nvidia-smi --query-gpu=fabric.state --format=csv,noheader
      register: fabric
      changed_when: false
      failed_when: fabric.stdout_lines != ['Completed'] * 8
