---
# It exits with 1 for a difference, and above that for a kind or a namespace that is yet to come.
- name: Compare {{ kubernetes_what }}
  ansible.builtin.command:
    argv: "{{ ['kubectl', 'diff'] + kubernetes_server_side }}"
    stdin: "{{ kubernetes_manifests }}"
  register: kubernetes_difference
  changed_when: ansible_check_mode and kubernetes_difference.rc != 0
  failed_when: false
  check_mode: false

- name: Show what changes in {{ kubernetes_what }}
  ansible.builtin.debug:
    msg: "{{ kubernetes_difference.stdout_lines + kubernetes_difference.stderr_lines }}"
  when: ansible_diff_mode and kubernetes_difference.rc != 0

# An operator adds some of the kinds only once it runs and has read its policy.
- name: Apply {{ kubernetes_what }}
  ansible.builtin.command:
    argv: "{{ ['kubectl', 'apply', '--validate=strict'] + kubernetes_server_side }}"
    stdin: "{{ kubernetes_manifests }}"
  register: kubernetes_applied
  until: kubernetes_applied is success
  retries: "{{ kubernetes_timeout | int // 10 }}"
  delay: 10
  changed_when: true
  when: kubernetes_difference.rc != 0 and not ansible_check_mode
