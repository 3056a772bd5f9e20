---
# Its jobs are waited for, in case the name is that of a node which is well.
- name: Keep jobs off the node until it is checked  # noqa: run-once[task]
  ansible.builtin.import_role:
    name: aifactory.iac.drain
  vars:
    drain_nodes: "{{ replace_nodes }}"
    drain_state: drained
    drain_purpose: replace
  run_once: true

- name: Drop the old SSH host key
  ansible.builtin.known_hosts:
    path: "{{ replace_known_hosts }}"
    name: "{{ item | lower }}"
    state: absent
  loop: "{{ replace_host_keys if replace_known_hosts and replace_known_hosts | expanduser is file else [] }}"
  delegate_to: localhost
  become: false
  throttle: 1
