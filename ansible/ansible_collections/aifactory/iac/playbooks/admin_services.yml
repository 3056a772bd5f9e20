---
- name: Set up NTP, DNS, syslog and OOB's way out on the admin servers
  hosts: admin
  gather_facts: false
  become: true
  roles:
    - aifactory.iac.admin_services
