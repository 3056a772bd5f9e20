---
- name: Refuse settings that trust a tenant's node
  aifactory.iac.fresh_output:

- name: Drop the SSH host key from before the wipe
  ansible.builtin.known_hosts:
    path: "{{ handover_known_hosts }}"
    name: "{{ item | lower if ansible_port | default(22) | int == 22 else '[%s]:%s' % (item | lower, ansible_port) }}"
    state: absent
  loop: ["{{ inventory_hostname }}", "{{ ansible_host }}"]
  delegate_to: localhost
  become: false
  throttle: 1
  when: ansible_host != '127.0.0.1' and handover_known_hosts | expanduser is file

- name: Wait for SSH, and take the new host key
  ansible.builtin.wait_for_connection:
    timeout: "{{ handover_boot_seconds | int }}"
  vars:
    ansible_ssh_extra_args: >-  # noqa: var-naming[no-role-prefix]
      {{ hostvars[inventory_hostname].ansible_ssh_extra_args | default('') }} -o StrictHostKeyChecking=accept-new
  when: "'nodes' not in aifactory_managed_elsewhere"

- name: Reset a tray's GPUs for their new NVLink partition
  when: handover_gpu_reset | default('') != '' and 'nodes' not in aifactory_managed_elsewhere
  become: true
  vars:
    # Once for each move, since a rerun may find the tray at work.
    handover_mark: /var/lib/aifactory-gpus-reset-{{ handover_gpu_reset }}
  block:
    - name: Reset the GPUs
      ansible.builtin.script:
        cmd: reset-gpus {{ handover_mark | quote }}
        creates: "{{ handover_mark }}"
  rescue:
    - name: Restart a tray whose GPUs are held open
      ansible.builtin.reboot:
        reboot_timeout: "{{ handover_boot_seconds | int }}"

    - name: Record that the GPUs are reset
      ansible.builtin.file:
        path: "{{ handover_mark }}"
        state: touch
        mode: "0644"
