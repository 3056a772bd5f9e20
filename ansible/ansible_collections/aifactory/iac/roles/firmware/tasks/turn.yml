---
- name: Drain the nodes
  ansible.builtin.import_role:
    name: aifactory.iac.drain
  vars:
    drain_nodes: "{{ firmware_turn.servers if firmware_drain | bool else [] }}"
    drain_state: drained
    drain_purpose: firmware

- name: Install, power-cycle and check {{ firmware_turn.name }}
  aifactory.iac.bmc_firmware:
    bmcs: "{{ firmware_turn.bmcs }}"

# A scheduler takes minutes to miss a node, so its word alone could be from before the restart.
- name: Wait for the servers to boot
  ansible.builtin.wait_for_connection:
    timeout: "{{ firmware_boot_seconds | int }}"
  delegate_to: "{{ item }}"
  loop: "{{ firmware_turn.servers | intersect(groups.nodes + groups.support) | sort }}"
  vars:
    firmware_others: "{{ drain_result.results | default([]) | map(attribute='others') | map('list') | flatten | map('lower') }}"
  when: "'nodes' not in aifactory_managed_elsewhere and item | lower not in firmware_others"

- name: Resume the nodes
  ansible.builtin.import_role:
    name: aifactory.iac.drain
  vars:
    drain_nodes: "{{ firmware_turn.servers if firmware_drain | bool else [] }}"
    drain_state: resumed
    drain_purpose: firmware
