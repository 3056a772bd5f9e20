---
- name: Collect the links
  ansible.builtin.import_playbook: aifactory.iac.cables
