---
- name: Require the output of today's site file  # noqa: run-once[task]
  aifactory.iac.fresh_output:
    generated: "{{ aifactory_generated | default('') }}"
  run_once: true

- name: Set up the DPU
  when: "'bmcs' not in aifactory_managed_elsewhere | default([])"
  module_defaults:
    aifactory.iac.dpu_config:
      host: "{{ ansible_host }}"
      port: "{{ dpu_port }}"
      username: "{{ dpu_username }}"
      password: "{{ dpu_password }}"
      old_password: "{{ dpu_old_password }}"
      tls: "{{ dpu_tls }}"
      ca_file: "{{ dpu_ca_file }}"
      pins: "{{ dpu_pins }}"
      records: "{{ dpu_records }}"
      allow: "{{ dpu_allow }}"
      request_seconds: "{{ dpu_request_seconds }}"
      task_seconds: "{{ dpu_task_seconds }}"
      shutdown_seconds: "{{ dpu_shutdown_seconds }}"
      boot_seconds: "{{ dpu_boot_seconds }}"
      read_firmware: "{{ dpu_read_firmware }}"
      settings: "{{ aifactory_dpus }}"
  block:
    - name: Make the changes that need no power cycle
      aifactory.iac.dpu_config:
        accounts: "{{ dpu_accounts }}"
        host_name: "{{ inventory_hostname }}"
        address: "{{ aifactory_address | default(omit) }}"
        gateway: "{{ aifactory_gateway | default(omit) }}"
        ntp: "{{ aifactory_ntp }}"
        ipmi: "{{ dpu_ipmi }}"
        is_booting: "{{ not ansible_check_mode and 'power: off -> on' in hostvars[aifactory_host_bmc | default('')].bmc_start.changes | default([]) }}"
      register: dpu_result
      changed_when: >-
        dpu_result.changes | default([]) is truthy
        or (ansible_check_mode and dpu_allow_reboot | bool and dpu_result.pending | default([]) is truthy)

    - name: Make the changes that need a power cycle, a few nodes at a time
      when: dpu_allow_reboot | bool and not ansible_check_mode
      block:
        - name: Put the machines in batches  # noqa: run-once[task]
          aifactory.iac.reboot_batches:
            dry_run: dpu_result
            batch_size: "{{ dpu_batch_size }}"
          run_once: true
          register: dpu_order

        # Ansible runs each batch's include to its end before the next.
        - name: Take the batches in turn
          ansible.builtin.include_tasks: batch.yml
          loop: "{{ dpu_order.batches | select('contains', dpu_cards) | list }}"
          vars:
            # The first of a node's cards does the work for all of them.
            dpu_cards: "{{ dpu_order.batches | flatten(levels=1) | selectattr(0, 'eq', inventory_hostname) | first | default([]) }}"
          loop_control:
            loop_var: dpu_batch
            label: "{{ dpu_batch | flatten | join(', ') }}"

        - name: Compare the firmware again, since an image brings its own
          aifactory.iac.dpu_config:
          register: dpu_again
          when: dpu_result.pending is truthy and 'firmware' in aifactory_dpus

    - name: Require the site's firmware
      ansible.builtin.fail:
        msg: "{{ inventory_hostname }}: {{ dpu_mismatches | join('; ') }}"
      vars:
        dpu_mismatches: "{{ dpu_again.mismatches | default(dpu_result.mismatches) }}"
      when: dpu_require_firmware | bool and dpu_mismatches is truthy
