---
- name: Drain a worker
  hosts: m-u001-n01
  gather_facts: false
  vars_files: [../kubernetes/vars/cluster.yml]
  environment: "{{ tools }}"
  vars:
    kubernetes_kubeconfig: "{{ tools.KUBECONFIG }}"
    drain_nodes: [m-u001-n01]
  roles:
    - aifactory.iac.drain
