---
- name: Fill an existing cluster
  hosts: kubernetes_workers
  gather_facts: false
  vars_files: [vars/cluster.yml]
  environment: "{{ tools }}"
  vars:
    kubernetes_kubeconfig: "{{ tools.KUBECONFIG }}"
    kubernetes_charts:
      gpu-operator:
        chart: "{{ playbook_dir }}/chart"
        version: 1.0.0
  roles:
    - aifactory.iac.kubernetes
