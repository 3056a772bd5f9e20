---
- name: Stop the server
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Take it down
      ansible.builtin.command:
        argv: ["{{ playbook_dir }}/../throwaway-host", down, "{{ molecule_ephemeral_directory }}/host"]
      changed_when: true
