---
- name: Upgrade the switches
  ansible.builtin.import_playbook: aifactory.iac.upgrade
