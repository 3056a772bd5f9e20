---
- name: Check the rack, and start its compute trays
  ansible.builtin.import_playbook: aifactory.iac.power
