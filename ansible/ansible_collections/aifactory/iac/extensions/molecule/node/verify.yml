---
- name: Look at the server
  hosts: m-u001-n01
  gather_facts: false
  vars_files:
    - "{{ molecule_ephemeral_directory }}/host/variables.yml"
  tasks:
    - name: Check that the last rail has its name and address
      ansible.builtin.command: ip -brief address show dev ew4p1
      register: rail
      changed_when: false
      failed_when: aifactory_interfaces.ew4p1.address not in rail.stdout

    - name: Check that congestion control runs on it
      ansible.builtin.command: pgrep --full 'doca_spcx_cc --device mlx5_ew4p1'
      changed_when: false
