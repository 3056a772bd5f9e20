---
- name: Start a GPU server
  hosts: localhost
  gather_facts: false
  vars:
    host: "{{ molecule_ephemeral_directory }}/host"
  tasks:
    - name: Build the site, and start its first node as a throwaway-host
      ansible.builtin.command:
        argv: "{{ item }}"
        chdir: "{{ playbook_dir }}"
      loop:
        - [aifactory, build, ../site.yaml, --out, "{{ molecule_ephemeral_directory }}/generated"]
        - [../throwaway-host, up, "{{ host }}"]
        - [../throwaway-host, exec, "{{ host }}", "{{ playbook_dir }}/gpu-server", "8", board]
      changed_when: true
