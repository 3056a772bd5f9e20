---
# For the playbook `switches`. Ansible forks for each host of each task, so none of these is a host's.
- name: Compare all switches with their configs  # noqa: run-once[task]
  aifactory.iac.nvue_survey:
    arguments: switch_arguments
    generated: "{{ aifactory_generated | default('') if switch_takes_generated else '' }}"
    unless: aifactory_cordon
    variables: "{{ switch_meta.argument_specs.main.options }}"
  vars:
    switch_meta: "{{ lookup('ansible.builtin.file', role_path ~ '/meta/argument_specs.yml') | from_yaml }}"
  run_once: true
  register: switch_survey

- name: End here if every switch runs its config
  ansible.builtin.meta: end_play
  when:
    - switch_survey.in_recap | default(false) and switch_survey.is_fresh
    - switch_survey.matching | length == ansible_play_batch | length

- name: Say what is wrong with the output
  ansible.builtin.import_tasks: fresh.yml
  when: not switch_survey.is_fresh | default(false)
