---
- name: Require the output of today's site file  # noqa: run-once[task]
  aifactory.iac.fresh_output:
    generated: "{{ aifactory_generated | default('') }}"
  run_once: true

- name: Leave the servers to the tool that manages them
  ansible.builtin.meta: end_role
  when: aifactory_managed_elsewhere | default([]) | intersect(['dhcp', 'nodes']) | length > 0

- name: Check that one server is not set up as several
  vars:
    admin_network_local: >-
      {{ ansible_play_hosts | map('extract', hostvars) | map(attribute='ansible_connection', default=ansible_connection) | select('search', 'local$') }}
  ansible.builtin.assert:
    that: admin_network_local | length < 2
    fail_msg: With a local connection, name the server that you are on, such as `--limit {{ ansible_play_hosts[0] }}`.
    quiet: true

- name: Check that this is the right server
  ansible.builtin.include_role:
    name: aifactory.iac.node
    tasks_from: identity

- name: Look at the server's addresses
  aifactory.iac.host_services:
  register: admin_network_before

- name: Set up the management port
  ansible.builtin.include_tasks: port.yml
  when: admin_network_addresses is not subset(admin_network_before.interfaces.keys())
