---
- name: Start a controller and a worker
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Build the site, and start each as a throwaway-host
      ansible.builtin.command:
        argv: "{{ item }}"
        chdir: "{{ playbook_dir }}"
      loop:
        - [aifactory, build, ../site.yaml, --out, "{{ molecule_ephemeral_directory }}/generated"]
        - [./server, "{{ molecule_ephemeral_directory }}", m-support01, m-support01]
        - [./server, "{{ molecule_ephemeral_directory }}", m-u001-n01, m-support01]
      changed_when: true
