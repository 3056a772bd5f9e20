---
- name: List the cluster's {{ kubernetes_what }}
  ansible.builtin.command:
    argv: [kubectl, get, "{{ kubernetes_kinds }}", --output=name]
  register: kubernetes_listed
  changed_when: false
  failed_when: kubernetes_listed.rc != 0 and "doesn't have a resource type" not in kubernetes_listed.stderr
  check_mode: false

- name: Remove the old {{ kubernetes_what }}
  ansible.builtin.command:
    argv: "{{ ['kubectl', 'delete', item] + (['--dry-run=client'] if ansible_check_mode else []) }}"
  loop: "{{ kubernetes_listed.stdout_lines | default([]) | select('search', '/' ~ kubernetes_ours ~ '$') }}"
  changed_when: true
  check_mode: false
  when: item | basename not in kubernetes_kept
