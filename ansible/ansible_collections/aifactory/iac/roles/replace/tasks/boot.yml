---
- name: End a dry run here, since it cannot get past the old host key
  ansible.builtin.meta: end_host
  when: ansible_check_mode

- name: Wait for SSH, and take the new host key
  ansible.builtin.wait_for_connection:
    timeout: "{{ replace_boot_seconds }}"
  vars:
    ansible_ssh_extra_args: >-  # noqa: var-naming[no-role-prefix]
      {{ hostvars[inventory_hostname].ansible_ssh_extra_args | default('') }} -o StrictHostKeyChecking=accept-new
  when: "'nodes' not in aifactory_managed_elsewhere"
