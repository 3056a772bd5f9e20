---
- name: Require a host that manages the scheduler
  ansible.builtin.fail:
    msg: The inventory has no Slurm controller or control plane for these nodes. Load the inventory of pod 0 too.
  when: drain_schedulers | selectattr('nodes') | rejectattr('host') is truthy

- name: Have the nodes {{ drain_state }}
  aifactory.iac.scheduler_nodes:
    scheduler: "{{ drain_scheduler.name }}"
    nodes: "{{ drain_scheduler.nodes }}"
    state: "{{ drain_state }}"
    purpose: "{{ drain_purpose }}"
    kubeconfig: "{{ drain_kubeconfig | expanduser if drain_scheduler.host == 'localhost' else omit }}"
    # The old node may have been deleted already.
    missing_ok: "{{ drain_purpose == 'replace' }}"
    wait_seconds: "{{ drain_seconds }}"
  delegate_to: "{{ drain_scheduler.host }}"
  become: "{{ drain_scheduler.host != 'localhost' }}"
  # A tenant's controller may never answer.
  timeout: "{{ 2 * drain_seconds | int + 120 if drain_scheduler.host in groups.tenants | default([]) else lookup('ansible.builtin.config', 'TASK_TIMEOUT') }}"
  loop: "{{ drain_schedulers | selectattr('nodes') }}"
  loop_control:
    loop_var: drain_scheduler
    label: "{{ drain_scheduler.name }}"
  register: drain_result
