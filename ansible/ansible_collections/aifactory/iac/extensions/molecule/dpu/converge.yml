---
- name: Set up the hosts' BMCs
  ansible.builtin.import_playbook: aifactory.iac.bmcs

- name: Set up the DPUs
  ansible.builtin.import_playbook: aifactory.iac.dpus
  vars:
    dpu_allow_reboot: true
