---
- name: Look for {{ node_programs | map('basename') | join(' and ') }}  # noqa: command-instead-of-shell
  ansible.builtin.shell: "{{ node_programs | map('regex_replace', '^', 'command -v ') | join(' && ') }}"
  register: node_search
  changed_when: false
  failed_when: false
  check_mode: false

# A fresh image has no package lists.
- name: Install {{ node_packages | join(' and ') }}
  ansible.builtin.apt:
    name: "{{ node_packages }}"
    update_cache: true
  register: node_installing
  failed_when: false
  when: node_search.rc != 0 and not ansible_check_mode

- name: Check that apt installed {{ node_packages | join(' and ') }}
  ansible.builtin.assert:
    that: node_installing is skipped or node_installing is changed
    fail_msg: >-
      {{ inventory_hostname }} needs {{ node_packages | join(' and ') }}, which apt did not install: {{ node_installing.msg | default('') | trim('.') }}.
      {{ node_remedy | default('Give it a package source.') }}
    quiet: true
