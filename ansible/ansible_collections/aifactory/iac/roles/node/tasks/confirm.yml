---
# A connection that is open while the network changes may hang, and proves nothing about a new one.
- name: Drop the connection
  ansible.builtin.meta: reset_connection

- name: Give the change time to start
  ansible.builtin.wait_for:
    timeout: 5
  delegate_to: localhost
  become: false

- name: Wait until the server answers, on its new network or back on its old one
  ansible.builtin.wait_for_connection:
    timeout: "{{ node_rollback_seconds | int + 120 }}"

- name: Confirm the change
  ansible.builtin.command: /usr/local/sbin/aifactory-network confirm
  register: node_confirmation
  until: node_confirmation.rc != 75
  retries: "{{ node_rollback_seconds }}"
  delay: 1
  failed_when: false
  changed_when: false

- name: Check that the change stands
  ansible.builtin.assert:
    that: node_confirmation.rc == 0
    fail_msg: "{{ inventory_hostname }} is back on its old network config: {{ node_confirmation.stderr }}"
    quiet: true
