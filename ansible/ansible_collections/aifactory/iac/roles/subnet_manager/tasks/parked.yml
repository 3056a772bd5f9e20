---
- name: Read back the tables of the ports that leave
  ansible.builtin.command:
    argv: "{{ ['bash', '-s', subnet_manager_interface, subnet_manager_guid] + subnet_manager_next.leaving }}"
    stdin: "{{ lookup('ansible.builtin.file', 'confirm-parked') }}"
  register: subnet_manager_parked
  changed_when: false

- name: Check that the master has parked the nodes
  ansible.builtin.assert:
    that: "'confirmed' in subnet_manager_peers | map('extract', hostvars) | map(attribute='subnet_manager_parked.stdout', default='')"
    fail_msg: >-
      The master of {{ subnet_manager_duty.fabric }} took no part in this run, so the nodes may still be in their partitions.
      Run this again with it, or stop its OpenSM.
    quiet: true
