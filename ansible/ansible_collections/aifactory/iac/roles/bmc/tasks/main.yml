---
- name: Require the output of today's site file  # noqa: run-once[task]
  aifactory.iac.fresh_output:
    generated: "{{ aifactory_generated | default('') }}"
  run_once: true

- name: Set up the BMC
  when: "'bmcs' not in aifactory_managed_elsewhere | default([])"
  module_defaults:
    aifactory.iac.bmc_config:
      host: "{{ ansible_host }}"
      port: "{{ bmc_port }}"
      username: "{{ bmc_username }}"
      password: "{{ bmc_password }}"
      old_password: "{{ bmc_old_password }}"
      tls: "{{ bmc_tls }}"
      ca_file: "{{ bmc_ca_file }}"
      pins: "{{ bmc_pins }}"
      records: "{{ bmc_records }}"
      allow: "{{ bmc_allow }}"
      request_seconds: "{{ bmc_request_seconds }}"
      task_seconds: "{{ bmc_task_seconds }}"
      shutdown_seconds: "{{ bmc_shutdown_seconds }}"
      boot_seconds: "{{ bmc_boot_seconds }}"
      read_firmware: "{{ bmc_read_firmware }}"
      # Empty, unlike absent, unstages what the site file no longer has.
      settings: >-
        {{ {'bios': {}, 'boot_order': []}
           | combine(aifactory_bmcs | default({}) | dict2items | selectattr('key', 'in', group_names)
                     | map(attribute='value') | first | default({})) }}
  block:
    - name: Make the changes that need no power cycle
      aifactory.iac.bmc_config:
        accounts: "{{ bmc_accounts }}"
        host_name: "{{ inventory_hostname }}"
        address: "{{ aifactory_address | default(omit) }}"
        gateway: "{{ aifactory_gateway | default(omit) }}"
        ntp: "{{ aifactory_ntp }}"
        ipmi: "{{ bmc_ipmi }}"
        power: "{{ bmc_power }}"
      register: bmc_result
      changed_when: >-
        bmc_result.changes | default([]) is truthy
        or (ansible_check_mode and bmc_allow_reboot | bool and bmc_result.pending | default([]) is truthy)

    - name: Make the changes that need a power cycle, a few nodes at a time
      when: bmc_allow_reboot | bool and not ansible_check_mode
      block:
        - name: Put the machines in batches  # noqa: run-once[task]
          aifactory.iac.reboot_batches:
            dry_run: bmc_result
            batch_size: "{{ bmc_batch_size }}"
          run_once: true
          register: bmc_order

        # Ansible runs each batch's include to its end before the next.
        - name: Take the batches in turn
          ansible.builtin.include_tasks: batch.yml
          loop: "{{ bmc_order.batches | select('contains', [inventory_hostname]) | list }}"
          loop_control:
            loop_var: bmc_batch
            label: "{{ bmc_batch | flatten | join(', ') }}"

    - name: Require the site's firmware
      ansible.builtin.fail:
        msg: "{{ inventory_hostname }}: {{ bmc_mismatches | join('; ') }}"
      vars:
        bmc_mismatches: "{{ bmc_result.mismatches }}"
      when: bmc_require_firmware | bool and bmc_mismatches is truthy
