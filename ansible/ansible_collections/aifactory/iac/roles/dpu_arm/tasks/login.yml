---
- name: Pin the host key, and set the password
  aifactory.iac.dpu_arm_login:
    username: "{{ dpu_arm_username }}"
    password: "{{ dpu_arm_password }}"
    old_password: "{{ dpu_arm_old_password }}"
    pins: "{{ dpu_arm_pins }}"
    trust_new: "{{ dpu_arm_trust_new_keys }}"
    is_new: "{{ dpu_arm_is_new }}"
    wait_seconds: "{{ dpu_arm_wait_seconds }}"
  register: dpu_arm_login
