---
- name: Start a lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Copy the site file
      ansible.builtin.copy:
        src: "{{ lab_site | default('site.yaml') }}"
        dest: "{{ molecule_ephemeral_directory }}/site.yaml"
        mode: "0644"

    - name: Serve its devices
      ansible.builtin.command:
        argv: [aifactory, lab, up, "{{ molecule_ephemeral_directory }}/site.yaml"]
      changed_when: true
