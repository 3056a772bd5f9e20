---
- name: Stop the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Take it down
      ansible.builtin.command:
        argv: [aifactory, lab, down, "{{ molecule_ephemeral_directory }}/site.yaml"]
      changed_when: true
