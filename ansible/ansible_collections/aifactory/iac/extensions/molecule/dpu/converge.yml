---
- name: Set up the hosts' BMCs
  ansible.builtin.import_playbook: aifactory.iac.bmcs

- name: Start the hosts, since one that is off is never power-cycled
  ansible.builtin.import_playbook: aifactory.iac.power

- name: Set up the DPUs
  ansible.builtin.import_playbook: aifactory.iac.dpus
  vars:
    dpu_allow_reboot: true
