---
- name: Put the switches in service
  ansible.builtin.import_playbook: aifactory.iac.switches

- name: Plan another release
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Name it in the site file
      ansible.builtin.lineinfile:
        path: "{{ molecule_ephemeral_directory }}/site.yaml"
        line: "releases: {roles: {all: 5.16.1}, images: 'http://images.invalid'}"

    - name: Build the site, and renew the lab's inventory
      ansible.builtin.command:
        argv: [aifactory, lab, up, "{{ molecule_ephemeral_directory }}/site.yaml"]
      changed_when: true
