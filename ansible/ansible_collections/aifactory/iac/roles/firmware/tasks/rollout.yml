---
- name: Ask which nodes an earlier run has left drained
  ansible.builtin.import_role:
    name: aifactory.iac.drain
  vars:
    drain_nodes: "{{ groups.all if firmware_drain | bool else [] }}"
    drain_state: listed
    drain_purpose: firmware

- name: Put the racks in order
  aifactory.iac.firmware_batches:
    dry_run: firmware_dry_run
    held: "{{ drain_result.results | default([]) | map(attribute='held') | flatten }}"
  register: firmware_rollout

- name: Take the racks in turn
  ansible.builtin.include_tasks: turn.yml
  loop: "{{ [] if ansible_check_mode else firmware_rollout.turns }}"
  loop_control:
    loop_var: firmware_turn
    label: "{{ firmware_turn.name }}"
