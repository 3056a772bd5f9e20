---
- name: End a dry run here, since nothing was configured
  ansible.builtin.meta: end_host
  when: ansible_check_mode

- name: Give LLDP time
  ansible.builtin.pause:
    seconds: "{{ replace_listen_seconds }}"
  when: replace_listen_seconds | int > 0

- name: Collect the neighbours
  ansible.builtin.import_role:
    name: aifactory.iac.cables
  when: group_names | intersect(['switches', 'nodes']) is truthy

- name: Compare the device's cables with the plan  # noqa: run-once[task]
  ansible.builtin.command:
    argv:
      - "{{ ansible_playbook_python }}"
      - -m
      - aifactory_iac
      - verify
      - "{{ replace_site | expanduser | realpath }}"
      - --lldp={{ cables_folder | expanduser | realpath }}
      - --device={{ replace_found.device }}
  delegate_to: localhost
  become: false
  run_once: true
  register: replace_cables
  changed_when: false
  failed_when: false

- name: Require that the cables match the plan  # noqa: run-once[task]
  ansible.builtin.assert:
    that: replace_cables.rc == 0
    success_msg: "{{ replace_cables.stdout }}"
    fail_msg: "{{ replace_cables.stdout or replace_cables.stderr }}"
  run_once: true
