---
- name: Check the output
  ansible.builtin.import_tasks: fresh.yml
  when: switch_surveyed.folder is undefined

- name: Name the nodes to cordon
  ansible.builtin.import_tasks: cordon.yml

- name: Configure the switch
  module_defaults:
    aifactory.iac.nvue_config: "{{ switch_arguments }}"
  block:
    - name: Compare the switch with its config
      aifactory.iac.nvue_config:
        snapshot: true
        witnesses: "{{ aifactory_witnesses | default([]) }}"
        surveyed: "{{ switch_surveyed.folder | default(omit) }}"
      check_mode: true
      register: switch_dry_run
      changed_when: ansible_check_mode and switch_dry_run.commands | default([]) | length > 0

    - name: Roll the changes out
      when: not ansible_check_mode
      block:
        # From here on each switch has its own copy, so a build cannot change the rollout.
        - name: Check that all were compared with one build
          ansible.builtin.import_tasks: fresh.yml

        - name: Put the switches that differ in order  # noqa: run-once[task]
          aifactory.iac.waves:
            survey: switch_dry_run
            matching: "{{ switch_surveyed.matching | default([]) }}"
            batch_size: "{{ switch_batch_size }}"
          run_once: true
          register: switch_rollout

        # A host also takes the batches before its own, since Ansible runs includes in the order that it first meets them.
        - name: Take the batches in turn
          ansible.builtin.include_tasks: batch.yml
          loop: "{{ range(switch_rollout.batch_of[inventory_hostname] | default(0)) | list }}"
          loop_control:
            loop_var: switch_batch
            label: "batch {{ switch_batch + 1 }}"
