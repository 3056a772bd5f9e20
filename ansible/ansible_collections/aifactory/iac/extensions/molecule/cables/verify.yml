---
- name: Look at what was collected
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Compare it with the plan
      ansible.builtin.command:
        argv: [aifactory, verify, site.yaml, --lldp, lab/lldp]
        chdir: "{{ molecule_ephemeral_directory }}"
      changed_when: false
