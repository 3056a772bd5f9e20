---
- name: Stop the servers
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Take each down
      ansible.builtin.command:
        argv: ["{{ playbook_dir }}/../throwaway-host", down, "{{ molecule_ephemeral_directory }}/{{ item }}"]
      loop: [m-u001-n01, m-support01]
      changed_when: true
