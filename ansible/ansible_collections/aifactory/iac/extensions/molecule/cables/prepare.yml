---
- name: Configure the switches, which brings their ports up
  ansible.builtin.import_playbook: aifactory.iac.switches
