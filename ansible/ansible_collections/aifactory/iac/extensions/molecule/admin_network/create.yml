---
- name: Start an admin server
  hosts: localhost
  gather_facts: false
  vars:
    host: "{{ molecule_ephemeral_directory }}/host"
  tasks:
    - name: Build the site, and start a newly installed host
      ansible.builtin.command:
        argv: "{{ item }}"
        chdir: "{{ playbook_dir }}/.."
      loop:
        - [aifactory, build, site.yaml, --out, "{{ molecule_ephemeral_directory }}/generated"]
        - [./throwaway-host, up, "{{ host }}"]
        - [./throwaway-host, exec, "{{ host }}", "{{ playbook_dir }}/new-admin"]
      changed_when: true
