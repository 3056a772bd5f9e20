---
- name: Let the node take jobs
  ansible.builtin.import_role:
    name: aifactory.iac.drain
  vars:
    drain_nodes: "{{ replace_nodes }}"
    drain_state: resumed
    drain_purpose: replace
