---
- name: Require the output of today's site file  # noqa: run-once[task]
  aifactory.iac.fresh_output:
    generated: "{{ aifactory_generated | default('') }}"
  run_once: true

- name: Log in to the Arm side
  ansible.builtin.import_tasks: login.yml

- name: End a dry run here, since it cannot get past the old password
  ansible.builtin.meta: end_role
  when: ansible_check_mode and dpu_arm_login is changed

- name: Authorize the site's SSH keys
  ansible.builtin.blockinfile:
    path: ~/.ssh/authorized_keys
    marker: "# {mark} aifactory.iac.dpu_arm"
    block: "{{ dpu_arm_ssh_keys | join('\n') }}"
    create: true
    mode: "0600"
    state: "{{ 'present' if dpu_arm_ssh_keys else 'absent' }}"
  become: false

- name: Install the program that sets the links at each boot
  ansible.builtin.copy:
    src: "{{ aifactory_generated }}/dpus/aifactory-arm"
    dest: /usr/local/sbin/aifactory-arm
    mode: "0755"
  become: true

- name: Make the changes that need no power cycle
  aifactory.iac.dpu_arm_config:
    program: "{{ dpu_arm_program }}"
    settings: "{{ dpu_arm_settings }}"
  become: true
  register: dpu_arm_result
  changed_when: >-
    dpu_arm_result.changes | default([]) is truthy
    or (ansible_check_mode and dpu_arm_allow_reboot | bool and dpu_arm_result.pending | default([]) is truthy)

- name: Report what waits for a power cycle
  ansible.builtin.debug:
    msg: "Pending until a power cycle, which dpu_allow_reboot allows: {{ dpu_arm_result.pending | join('; ') }}."
  when: dpu_arm_result.pending is truthy and (ansible_check_mode or not dpu_arm_allow_reboot | bool)

- name: Put the machines in batches  # noqa: run-once[task]
  aifactory.iac.reboot_batches:
    dry_run: dpu_arm_result
    batch_size: "{{ dpu_arm_batch_size }}"
  run_once: true
  register: dpu_arm_order
  when: dpu_arm_allow_reboot | bool and not ansible_check_mode

# Ansible runs each batch's include to its end before the next.
# There is no block, since `reset_connection` warns of a condition that it inherits.
- name: Make the changes that need a power cycle, a batch at a time
  ansible.builtin.include_tasks: batch.yml
  loop: "{{ dpu_arm_order.batches | default([]) | select('contains', dpu_arm_cards) | list }}"
  vars:
    dpu_arm_cards: "{{ dpu_arm_order.batches | flatten(levels=1) | select('contains', inventory_hostname) | first | default([]) }}"
  loop_control:
    loop_var: dpu_arm_batch
    label: "{{ dpu_arm_batch | flatten | join(', ') }}"
  when: dpu_arm_allow_reboot | bool and not ansible_check_mode
