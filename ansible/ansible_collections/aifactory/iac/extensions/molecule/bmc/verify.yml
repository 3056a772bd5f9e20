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

    - name: Check that every node's BMC is set up, and its host on
      ansible.builtin.assert:
        that: seen | map(attribute='value.detail') | list == ['host on'] * 2
      vars:
        seen: "{{ (status.stdout | from_json).controllers | dict2items | selectattr('key', 'search', '-n[0-9]+-bmc$') }}"
