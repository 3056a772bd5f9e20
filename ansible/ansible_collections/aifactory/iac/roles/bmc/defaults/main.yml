---
bmc_port: 443
bmc_username: root
bmc_password: "{{ lookup('ansible.builtin.env', 'AIFACTORY_BMC_PASSWORD') }}"
bmc_old_password: "{{ lookup('ansible.builtin.env', 'AIFACTORY_BMC_OLD_PASSWORD') }}"
bmc_tls: verify
bmc_ca_file: ""
bmc_pins: "{{ aifactory_generated }}/../pins"
bmc_records: "{{ aifactory_generated }}/../records"
bmc_allow: []
bmc_request_seconds: 30
bmc_accounts: []
bmc_ipmi: false
bmc_read_firmware: false
bmc_require_firmware: false
bmc_allow_reboot: false
bmc_batch_size: 4
bmc_task_seconds: 1800
bmc_shutdown_seconds: 120
bmc_boot_seconds: 1200
bmc_power: unchanged
