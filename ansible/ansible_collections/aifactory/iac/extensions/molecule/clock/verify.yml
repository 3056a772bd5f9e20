---
- name: Look at the node
  hosts: m-u001-n01
  gather_facts: false
  vars_files:
    - "{{ molecule_ephemeral_directory }}/host/variables.yml"
  tasks:
    - name: Check that it follows the admin server
      ansible.builtin.command: chronyc -c tracking
      register: tracking
      changed_when: false
      failed_when: tracking.stdout.split(',')[1] != '10.78.255.11'
