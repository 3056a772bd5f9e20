---
- name: Configure the switch
  module_defaults:
    aifactory.iac.nvue_config:
      src: "{{ switch_config }}"
      host: "{{ ansible_host }}"
      port: "{{ switch_port }}"
      username: "{{ switch_username }}"
      password: "{{ switch_password }}"
      tls: "{{ switch_tls }}"
      ca_file: "{{ switch_ca_file }}"
      pins: "{{ switch_pins }}"
      backups: "{{ switch_backups }}"
      keep: "{{ switch_keep }}"
      request_seconds: "{{ switch_request_seconds }}"
      apply_seconds: "{{ switch_apply_seconds }}"
      settle_seconds: "{{ switch_settle_seconds }}"
      health_seconds: "{{ switch_health_seconds }}"
      rollback_seconds: "{{ switch_rollback_seconds }}"
  block:
    - name: Compare the switch with its config
      aifactory.iac.nvue_config:
      check_mode: true
      register: switch_survey
      changed_when: ansible_check_mode and switch_survey.commands | default([]) | length > 0

    - name: Roll the changes out
      when: not ansible_check_mode
      block:
        - name: Put the switches that differ in order  # noqa: run-once[task]
          aifactory.iac.waves:
            survey: switch_survey
            batch_size: "{{ switch_batch_size }}"
          run_once: true
          register: switch_rollout

        # Every host takes every batch, since Ansible runs includes in the order that it first meets them.
        - name: Take the batches in turn
          ansible.builtin.include_tasks: batch.yml
          loop: "{{ range(switch_rollout.batches | length) | list if switch_survey.commands else [] }}"
          loop_control:
            loop_var: switch_batch
            label: "batch {{ switch_batch + 1 }}"
