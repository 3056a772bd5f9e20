---
- name: Move the nodes
  vars:
    handover_leaving: "{{ handover_to_leave if handover_direction == 'leave' else [] }}"
    handover_joining: "{{ handover_to_join if handover_direction == 'join' else [] }}"
  block:
    - name: Change the nodes' partitions in OpenSM
      ansible.builtin.include_role:
        name: aifactory.iac.subnet_manager
        apply:
          become: true
      vars: &handover_moves
        subnet_manager_leave: "{{ handover_leaving }}"
        subnet_manager_join: "{{ handover_joining }}"
      when: "'subnet_managers' in group_names"

    - name: Change the nodes' partitions in UFM
      ansible.builtin.include_role:
        name: aifactory.iac.ufm
      vars: *handover_moves
      when: "'partition_ufms' in group_names"

    - name: Change the nodes' partitions in NMX-C
      ansible.builtin.include_role:
        name: aifactory.iac.nvlink
      vars:
        nvlink_leave: "{{ handover_leaving }}"
        nvlink_join: "{{ handover_joining }}"
      when: "'nvlink_switches' in group_names"

- name: Count the manager as done
  ansible.builtin.group_by:
    key: handover_done_{{ handover_direction }}
  changed_when: false
