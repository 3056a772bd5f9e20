---
- name: Set up DHCP and ZTP on the admin servers
  hosts: admin
  gather_facts: false
  become: true
  roles:
    - aifactory.iac.provisioning
