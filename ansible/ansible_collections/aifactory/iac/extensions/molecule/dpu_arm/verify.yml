---
- name: Look at the card
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Check that a jumbo frame and a frame for LACP's address cross each port
      ansible.builtin.command:
        argv: ["{{ playbook_dir }}/../throwaway-host", exec, "{{ molecule_ephemeral_directory }}/host", "{{ playbook_dir }}/cross", "{{ item }}"]
      loop: ["0", "1"]
      register: crossed
      changed_when: false
      failed_when: crossed.stdout_lines != ["small", "jumbo", "lacp", "lldp"]
