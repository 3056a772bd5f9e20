---
- name: Require the output of today's site file  # noqa: run-once[task]
  aifactory.iac.fresh_output:
    generated: "{{ aifactory_generated }}"
  run_once: true

- name: Require the file with the tasks that wipe a node  # noqa: run-once[task]
  ansible.builtin.fail:
    msg: There is no file {{ handover_tasks_file }}. Correct handover_wipe_tasks.
  run_once: true
  when: handover_wipe_tasks != '' and handover_tasks_file is not file

- name: Read from the switches which nodes are moving  # noqa: run-once[task]
  aifactory.iac.handover:
    step: begin
    allow: "{{ handover_allow }}"
  run_once: true
  register: handover_begin

- name: List the steps that remain for each node  # noqa: run-once[task]
  ansible.builtin.debug:
    msg: "{{ handover_begin.changes }}"
  run_once: true
  when: handover_begin.changes != []

- name: Use the present address of a controller that is also moving
  ansible.builtin.add_host: "{{ item }}"  # noqa: args[module]
  loop: "{{ handover_begin.hosts }}"
  loop_control:
    label: "{{ item.name }}"
  changed_when: false

- name: Drain the nodes in their old clusters
  ansible.builtin.import_tasks: scheduler.yml
  vars:
    handover_clusters: "{{ handover_begin.clusters }}"
    handover_state: drained

- name: Prepare the nodes that leave the operator  # noqa: run-once[task]
  ansible.builtin.include_tasks: readdress.yml
  loop: "{{ handover_begin.addresses }}"
  loop_control:
    loop_var: handover_address
    label: "{{ handover_address.name }}"
  run_once: true

- name: Shut the moving nodes' ports  # noqa: run-once[task]
  aifactory.iac.handover:
    step: leave
    allow: "{{ handover_allow }}"
    drains: "{{ handover_scheduled.results | default([]) }}"
  run_once: true
  register: handover_leave

- name: Group the managers of the moving nodes' partitions
  ansible.builtin.add_host: "{{ item }}"  # noqa: args[module]
  loop: "{{ handover_leave.hosts }}"
  loop_control:
    label: "{{ item.name }}"
  changed_when: false
