---
dpu_arm_username: ubuntu
dpu_arm_password: "{{ lookup('ansible.builtin.env', 'AIFACTORY_DPU_ARM_PASSWORD') }}"
dpu_arm_old_password: "{{ lookup('ansible.builtin.env', 'AIFACTORY_DPU_ARM_OLD_PASSWORD') }}"
dpu_arm_ssh_keys: []
dpu_arm_trust_new_keys: "{{ dpu_tls | default('verify') in ['pin-new', 'insecure'] }}"
dpu_arm_is_new: false
dpu_arm_pins: "{{ dpu_pins | default(aifactory_generated ~ '/../pins') }}"
dpu_arm_records: "{{ dpu_records | default(aifactory_generated ~ '/../records') }}"
dpu_arm_allow_reboot: "{{ dpu_allow_reboot | default(false) }}"
dpu_arm_batch_size: "{{ dpu_batch_size | default(4) }}"
dpu_arm_wait_seconds: 300
dpu_arm_shutdown_seconds: "{{ dpu_shutdown_seconds | default(120) }}"
dpu_arm_boot_seconds: "{{ dpu_boot_seconds | default(1200) }}"
