---
# A server in service gets nothing: it would come back from a crash unlike its peers.
- name: Set the adapters' firmware
  vars:
    node_settable: "{{ node_ports.places | select('in', node_firmware) }}"
  aifactory.iac.nic_firmware:
    adapters: "{{ dict(node_settable | map('extract', node_ports.places) | zip(node_settable | map('extract', node_firmware))) }}"
  check_mode: "{{ ansible_check_mode or node_holds }}"
  register: node_adapters
  changed_when: node_adapters.changed and not node_holds
  failed_when: node_adapters.pending is undefined and not node_holds

- name: Put the settings in force
  ansible.builtin.include_tasks: reset.yml
  when: not (ansible_check_mode or node_holds) and node_adapters.pending != {}
