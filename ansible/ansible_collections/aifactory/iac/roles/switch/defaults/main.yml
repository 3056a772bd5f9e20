---
switch_config: "{{ aifactory_config }}"
switch_port: 8765
switch_username: "{{ ansible_user | default('cumulus') }}"
switch_password: "{{ ansible_password | default(lookup('ansible.builtin.env', 'AIFACTORY_SWITCH_PASSWORD')) }}"
switch_old_password: "{{ lookup('ansible.builtin.env', 'AIFACTORY_SWITCH_OLD_PASSWORD') }}"
switch_secrets: {}
switch_tls: verify
switch_ca_file: ""
switch_pins: "{{ aifactory_generated }}/../pins"
switch_backups: "{{ aifactory_generated }}/../backups"
switch_keep: []
switch_allow: []
switch_check_partners: true
switch_check_release: true
switch_batch_size: 64
switch_reattempt_seconds: 15
switch_request_seconds: 30
switch_apply_seconds: 300
switch_settle_seconds: 10
switch_health_seconds: 90
switch_rollback_seconds: 300
