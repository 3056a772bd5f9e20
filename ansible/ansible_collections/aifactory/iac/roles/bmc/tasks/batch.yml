---
- name: Power-cycle the hosts of one batch
  aifactory.iac.bmc_config:
    reboot: true
  any_errors_fatal: true
