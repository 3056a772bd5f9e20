---
- name: Prepare the next boot
  aifactory.iac.dpu_arm_config:
    program: "{{ dpu_arm_program }}"
    settings: "{{ dpu_arm_settings }}"
    step: stage
  become: true

# One that is open while the card loses its power would hang.
- name: Drop the connection
  ansible.builtin.meta: reset_connection
