---
- name: Look at the cluster
  hosts: localhost
  gather_facts: false
  vars_files: [../kubernetes/vars/cluster.yml]
  environment: "{{ tools }}"
  tasks:
    - name: Check that the worker is cordoned
      ansible.builtin.command: kubectl get node m-u001-n01
      register: node
      changed_when: false
      failed_when: "'SchedulingDisabled' not in node.stdout"
