---
- name: Note the wipe on the nodes' switches  # noqa: run-once[task]
  aifactory.iac.handover:
    step: wiped
    allow: "{{ handover_allow }}"
    done: "{{ groups.handover_done_wipe | default([]) }}"
  run_once: true
  register: handover_wiped

- name: Delete the nodes from their old Kubernetes
  ansible.builtin.import_tasks: scheduler.yml
  vars:
    handover_clusters: "{{ handover_wiped.clusters }}"
    handover_state: deleted

- name: Prepare the nodes that return to the operator  # noqa: run-once[task]
  ansible.builtin.include_tasks: readdress.yml
  loop: "{{ handover_wiped.addresses }}"
  loop_control:
    loop_var: handover_address
    label: "{{ handover_address.name }}"
  run_once: true

- name: Group the managers of the wiped nodes' partitions
  ansible.builtin.add_host: "{{ item }}"  # noqa: args[module]
  loop: "{{ handover_wiped.hosts }}"
  loop_control:
    label: "{{ item.name }}"
  changed_when: false
