---
- name: Set up the admin servers
  hosts: admin
  gather_facts: false
  become: true
  roles:
    - aifactory.iac.admin_network
    - aifactory.iac.admin_services
    - aifactory.iac.provisioning
