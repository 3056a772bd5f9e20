---
- name: Start a server
  hosts: localhost
  gather_facts: false
  vars:
    host: "{{ molecule_ephemeral_directory }}/host"
  tasks:
    - name: Build the site, and start a host with an NTP server at the first admin server's address
      ansible.builtin.command:
        argv: "{{ item }}"
        chdir: "{{ playbook_dir }}/.."
      loop:
        - [aifactory, build, site.yaml, --out, "{{ molecule_ephemeral_directory }}/generated"]
        - [./throwaway-host, up, "{{ host }}"]
        - [./throwaway-host, exec, "{{ host }}", bash, "{{ playbook_dir }}/time-server"]
      changed_when: true
