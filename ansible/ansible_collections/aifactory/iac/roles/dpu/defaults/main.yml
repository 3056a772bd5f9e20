---
dpu_port: 443
dpu_username: root
dpu_password: "{{ lookup('ansible.builtin.env', 'AIFACTORY_DPU_PASSWORD') }}"
dpu_old_password: "{{ lookup('ansible.builtin.env', 'AIFACTORY_DPU_OLD_PASSWORD') }}"
dpu_tls: verify
dpu_ca_file: ""
dpu_pins: "{{ aifactory_generated }}/../pins"
dpu_records: "{{ aifactory_generated }}/../records"
dpu_allow: []
dpu_request_seconds: 30
dpu_accounts: []
dpu_ipmi: false
dpu_read_firmware: false
dpu_require_firmware: false
dpu_allow_reboot: false
dpu_batch_size: 4
dpu_task_seconds: 1800
dpu_shutdown_seconds: 120
dpu_boot_seconds: 1200
dpu_image_root: /srv/aifactory
