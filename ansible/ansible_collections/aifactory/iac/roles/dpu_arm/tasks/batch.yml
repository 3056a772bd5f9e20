---
- name: Power-cycle the nodes of one batch
  any_errors_fatal: true
  module_defaults:
    aifactory.iac.dpu_power:
      host_bmc: "{{ aifactory_host_bmc | default(undef(hint='This node has no BMC through which to cut its power.')) }}"
      records: "{{ dpu_arm_records }}"
      shutdown_seconds: "{{ dpu_arm_shutdown_seconds }}"
      boot_seconds: "{{ dpu_arm_boot_seconds }}"
  block:
    - name: Check that the node is on, and could be started again
      aifactory.iac.dpu_power:
      register: dpu_arm_power

    - name: Stage what is pending
      ansible.builtin.include_tasks: stage.yml
      when: dpu_arm_power.may_cycle

    - name: Power-cycle the node, once for all of its cards
      aifactory.iac.dpu_power:
        cycle: true
      when: dpu_arm_power.may_cycle and inventory_hostname == dpu_arm_cards[0]

    - name: Wait for the card
      ansible.builtin.include_tasks: settle.yml
      when: dpu_arm_power.may_cycle
