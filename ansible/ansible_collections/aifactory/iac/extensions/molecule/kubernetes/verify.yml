---
- name: Look at the cluster
  hosts: localhost
  gather_facts: false
  vars_files: [vars/cluster.yml]
  environment: "{{ tools }}"
  tasks:
    - name: Find the labelled worker, and no other
      ansible.builtin.command: kubectl get nodes --selector=aifactory/rack --output=name
      register: nodes
      changed_when: false
      failed_when: nodes.stdout != 'node/m-u001-n01'

    - name: Find the GPU Operator's release
      ansible.builtin.command: helm status gpu-operator --namespace=gpu-operator
      changed_when: false

    - name: Find the pods' defaults
      ansible.builtin.command: kubectl get mutatingadmissionpolicybinding/aifactory-nccl service/gpu-jobs
      changed_when: false
