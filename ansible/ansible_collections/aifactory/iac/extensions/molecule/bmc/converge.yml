---
- name: Set up the BMCs, and start the hosts
  ansible.builtin.import_playbook: aifactory.iac.bmcs
  vars:
    bmc_power: started
