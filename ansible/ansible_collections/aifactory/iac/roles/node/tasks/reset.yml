---
- name: Count the resets that did not apply these settings
  ansible.builtin.set_fact:
    node_vain_resets: "{{ node_resets | select('eq', node_adapters.pending) | length }}"
    node_resets: "{{ node_resets + [node_adapters.pending] }}"

- name: Give up after a reboot and a power cycle
  ansible.builtin.assert:
    that: node_vain_resets < 2
    fail_msg: >-
      After a reboot and a power cycle, {{ inventory_hostname }} still waits for {{ node_adapters.pending | to_json }}.
      Disconnect its AC power once, and run this again.
    quiet: true

- name: Install ipmitool, to ask the server's own BMC for a power cycle
  ansible.builtin.include_tasks: install.yml
  vars:
    node_packages: [ipmitool]
    node_programs: [ipmitool]
    node_remedy: A new server reaches no package source yet, so add it to the image. Or cycle the power with the BMC, and run this again.
  when: node_vain_resets > 0

- name: Reboot, or cycle the power if a reboot was not enough
  ansible.builtin.reboot:
    reboot_command: /bin/sh -c '{{ 'sync && ipmitool chassis power cycle' if node_vain_resets else 'systemctl reboot' }}'
    reboot_timeout: "{{ node_boot_seconds }}"
  throttle: "{{ node_batch_size if node_in_service else 0 }}"

- name: Find the ports again
  ansible.builtin.import_tasks: ports.yml

- name: Check the adapters' firmware settings again
  ansible.builtin.include_tasks: firmware.yml
