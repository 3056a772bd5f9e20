---
- name: Configure the switches
  ansible.builtin.import_playbook: aifactory.iac.switches
