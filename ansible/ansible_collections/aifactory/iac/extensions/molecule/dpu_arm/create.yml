---
- name: Start a BlueField as it ships
  hosts: localhost
  gather_facts: false
  vars:
    host: "{{ molecule_ephemeral_directory }}/host"
  tasks:
    - name: Build the site, and start a host that looks like the card's Arm side
      ansible.builtin.command:
        argv: "{{ item }}"
        chdir: "{{ playbook_dir }}/.."
      loop:
        - [aifactory, build, dpu_arm/files/site.yaml, --out, "{{ molecule_ephemeral_directory }}/generated"]
        - [./throwaway-host, up, "{{ host }}"]
        - [./throwaway-host, exec, "{{ host }}", "{{ playbook_dir }}/card", unpack]
      changed_when: true
