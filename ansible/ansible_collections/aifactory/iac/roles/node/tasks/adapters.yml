---
- name: Find the planned ports
  aifactory.iac.server_ports:
    ports: "{{ dict.fromkeys(node_network.ethernets, '') | combine({node_management_port: ansible_host}) }}"
    pci: "{{ node_pci }}"
  register: node_ports

- name: Set the adapters' firmware
  vars:
    node_places: "{{ dict(node_ports.found | zip(node_ports.found.values() | map(attribute='pci'))) | combine(node_pci) }}"
    node_settable: "{{ node_places | dict2items | selectattr('value') | selectattr('key', 'in', node_firmware) }}"
  aifactory.iac.nic_firmware:
    adapters: "{{ dict(node_settable | map(attribute='value') | zip(node_settable | map(attribute='key') | map('extract', node_firmware))) }}"
  when: node_settable | length > 0
  register: node_adapters

- name: Report the adapters that wait for a power cycle
  ansible.builtin.debug:
    msg: "Pending until a power cycle: the firmware settings of {{ node_adapters.pending | join(', ') }}."
  when: node_adapters.pending | default([]) | length > 0

- name: Check that every planned port is there
  ansible.builtin.assert:
    that: node_ports.missing == []
    fail_msg: >-
      {{ inventory_hostname }} has no {{ node_ports.missing | join(', ') }}.
      {{ 'Its adapters wait for a power cycle, which may add them.' if node_adapters.pending | default([]) else
         'Give the PCI address of each in node_pci. Its other interfaces are ' ~ node_ports.others | to_json ~ '.' }}
    quiet: true
