---
- name: Look at the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Ask for its status
      ansible.builtin.command:
        argv: [aifactory, lab, status, "{{ molecule_ephemeral_directory }}/site.yaml", --json]
      register: status
      changed_when: false

    - name: Check that every session is up
      ansible.builtin.assert:
        that: item.value.established == item.value.sessions > 0
      loop: "{{ (status.stdout | from_json).switches | dict2items }}"
