---
- name: Start an admin server
  hosts: localhost
  gather_facts: false
  vars:
    host: "{{ molecule_ephemeral_directory }}/host"
  tasks:
    - name: Build the site, and start a host with the first admin server's management port
      ansible.builtin.command:
        argv: "{{ item }}"
        chdir: "{{ playbook_dir }}/.."
      loop:
        - [aifactory, build, site.yaml, --out, "{{ molecule_ephemeral_directory }}/generated"]
        - [./throwaway-host, up, "{{ host }}"]
        - [./throwaway-host, exec, "{{ host }}", cp, "{{ playbook_dir }}/stand-ins/systemctl", /usr/local/sbin]
        - [./throwaway-host, exec, "{{ host }}", ip, link, add, name, mgmt, up, type, veth, peer, name, swp1]
        - [./throwaway-host, exec, "{{ host }}", ip, link, set, swp1, up]
        - [./throwaway-host, exec, "{{ host }}", ip, address, add, 10.62.255.11/24, dev, mgmt]
      changed_when: true
