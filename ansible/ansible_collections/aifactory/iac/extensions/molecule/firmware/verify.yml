---
- name: Check that the BMCs run the site's firmware
  hosts: bmcs
  gather_facts: false
  roles:
    - role: aifactory.iac.bmc
      bmc_require_firmware: true
