---
- name: Require the output of today's site file  # noqa: run-once[task]
  aifactory.iac.fresh_output:
    generated: "{{ aifactory_generated | default('') }}"
  run_once: true

- name: Leave the firmware to the tool that manages the BMCs
  ansible.builtin.meta: end_role
  when: "'bmcs' in aifactory_managed_elsewhere"

- name: Update the firmware
  any_errors_fatal: true
  module_defaults:
    aifactory.iac.bmc_firmware:
      folder: "{{ firmware_folder }}"
      task_seconds: "{{ firmware_task_seconds }}"
      shutdown_seconds: "{{ firmware_shutdown_seconds }}"
      boot_seconds: "{{ firmware_boot_seconds }}"
  block:
    - name: Refuse to restart nodes that cannot be drained  # noqa: run-once[task]
      ansible.builtin.fail:
        msg: Another tool manages the scheduler. Drain the nodes there, choose them with --limit, and set firmware_drain to false.
      run_once: true
      when: firmware_drain | bool and 'scheduler' in aifactory_managed_elsewhere

    # A BMC that is silent may be one that these images have just broken.
    - name: Compare the machine with the site's versions
      aifactory.iac.bmc_firmware:
      register: firmware_dry_run

    - name: Roll the images out  # noqa: run-once[task]
      ansible.builtin.include_tasks:
        file: rollout.yml
        apply:
          run_once: true
      run_once: true
