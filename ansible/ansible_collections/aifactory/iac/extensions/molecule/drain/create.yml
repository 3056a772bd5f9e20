---
- name: Use the API server of the scenario for Kubernetes
  ansible.builtin.import_playbook: ../kubernetes/create.yml
