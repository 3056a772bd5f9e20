---
- name: Stop the cluster
  hosts: localhost
  gather_facts: false
  vars_files: [vars/cluster.yml]
  tasks:
    - name: Take it down
      ansible.builtin.command:
        argv: ["{{ playbook_dir }}/api-server", down, "{{ cluster }}"]
      changed_when: true
