---
- name: Start a GPU server
  hosts: localhost
  gather_facts: false
  vars:
    host: "{{ molecule_ephemeral_directory }}/host"
    cards: ["0000:11:00=B3140H", "0000:12:00=B3140H", "0000:13:00=B3140H", "0000:14:00=B3140H", "0000:20:00=B3220"]
  tasks:
    - name: Build the site, and start a host with the first node's ports
      ansible.builtin.command:
        argv: "{{ item }}"
        chdir: "{{ playbook_dir }}/.."
      loop:
        - [aifactory, build, site.yaml, --out, "{{ molecule_ephemeral_directory }}/generated"]
        - [./throwaway-host, up, "{{ host }}"]
        - "{{ ['./throwaway-host', 'exec', host, playbook_dir ~ '/rack-server', '10.48.4.11/24', '10.48.4.1'] + cards }}"
      changed_when: true
