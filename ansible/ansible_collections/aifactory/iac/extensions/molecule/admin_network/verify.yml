---
- name: Look at the admin server
  hosts: m-admin01
  gather_facts: false
  vars_files:
    - "{{ molecule_ephemeral_directory }}/host/variables.yml"
  tasks:
    - name: Check the ways to a switch, to a host and to the operator
      ansible.builtin.command: ip route get {{ item.key }}
      loop: "{{ ways | dict2items }}"
      vars:
        ways: {10.48.0.11: via 10.62.255.1 dev mgmt, 10.48.4.11: via 10.62.254.1 dev mgmt.2011, 203.0.113.9: via 198.51.100.1 dev eth0}
      register: route
      changed_when: false
      failed_when: item.value not in route.stdout
