---
- name: Put the switches in service
  ansible.builtin.import_playbook: aifactory.iac.switches

- name: Swap one for a new one
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Tell the lab
      ansible.builtin.command:
        argv: [aifactory, lab, replace, "{{ molecule_ephemeral_directory }}/site.yaml", m-ns-p01-leaf01]
      changed_when: true
