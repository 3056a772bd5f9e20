---
- name: Start a cluster
  hosts: localhost
  gather_facts: false
  vars_files: [vars/cluster.yml]
  environment: "{{ tools }}"
  tasks:
    - name: Build the site, and start an API server
      ansible.builtin.command:
        argv: "{{ item }}"
        chdir: "{{ playbook_dir }}"
      loop:
        - [aifactory, build, files/site.yaml, --out, "{{ molecule_ephemeral_directory }}/generated"]
        - [./api-server, up, "{{ cluster }}"]
      changed_when: true

    - name: Register one of the two workers
      ansible.builtin.command:
        cmd: kubectl create --filename=-
        stdin: "{{ {'apiVersion': 'v1', 'kind': 'Node', 'metadata': {'name': 'm-u001-n01'}} | to_json }}"
      changed_when: true
