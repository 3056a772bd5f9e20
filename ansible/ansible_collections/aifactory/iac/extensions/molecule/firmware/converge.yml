---
- name: Update the firmware
  ansible.builtin.import_playbook: aifactory.iac.firmware
