---
- name: Wait for the card to boot
  ansible.builtin.wait_for_connection:
    timeout: "{{ dpu_arm_boot_seconds | int }}"

- name: Check that the Arm side has its new settings
  aifactory.iac.dpu_arm_config:
    program: "{{ dpu_arm_program }}"
    settings: "{{ dpu_arm_settings }}"
    step: settle
  become: true
