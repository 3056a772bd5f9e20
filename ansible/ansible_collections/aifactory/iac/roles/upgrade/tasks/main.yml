---
- name: Require the output of today's site file  # noqa: run-once[task]
  aifactory.iac.fresh_output:
    generated: "{{ aifactory_generated | default('') }}"
  run_once: true

- name: Take the switch role's settings, and name the nodes to cordon
  ansible.builtin.import_role:
    name: aifactory.iac.switch
    tasks_from: cordon.yml

- name: Upgrade the switch
  module_defaults:
    aifactory.iac.nvue_upgrade: "{{ switch_arguments | combine(upgrade_arguments) }}"
  vars:
    upgrade_arguments:
      release: "{{ aifactory_release | default(aifactory_cumulus) }}"
      exact: "{{ aifactory_release is defined }}"
      image: "{{ upgrade_image }}"
      drain_seconds: "{{ upgrade_drain_seconds }}"
      install_seconds: "{{ upgrade_install_seconds }}"
      boot_seconds: "{{ upgrade_boot_seconds }}"
  block:
    # A switch that is silent may be one that this image has just broken.
    - name: Compare the switch with its release
      aifactory.iac.nvue_upgrade:
      check_mode: true
      register: upgrade_dry_run
      changed_when: ansible_check_mode and upgrade_dry_run.commands | default([]) | length > 0
      any_errors_fatal: true

    - name: Roll the upgrade out
      when: not ansible_check_mode
      block:
        - name: Put the switches that differ in order  # noqa: run-once[task]
          aifactory.iac.waves:
            survey: upgrade_dry_run
            batch_size: "{{ upgrade_batch_size }}"
          run_once: true
          register: upgrade_rollout

        # A host also takes the batches before its own, since Ansible runs includes in the order that it first meets them.
        - name: Take the batches in turn
          ansible.builtin.include_tasks: batch.yml
          loop: "{{ range(upgrade_rollout.batch_of[inventory_hostname] | default(0)) | list }}"
          loop_control:
            loop_var: upgrade_batch
            label: "batch {{ upgrade_batch + 1 }}"
