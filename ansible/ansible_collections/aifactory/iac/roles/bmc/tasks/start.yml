---
- name: Start the host
  aifactory.iac.bmc_config:
    host: "{{ ansible_host }}"
    port: "{{ bmc_port }}"
    username: "{{ bmc_username }}"
    password: "{{ bmc_password }}"
    old_password: "{{ bmc_old_password }}"
    tls: "{{ bmc_tls }}"
    ca_file: "{{ bmc_ca_file }}"
    pins: "{{ bmc_pins }}"
    records: "{{ bmc_records }}"
    request_seconds: "{{ bmc_request_seconds }}"
    task_seconds: "{{ bmc_task_seconds }}"
    shutdown_seconds: "{{ bmc_shutdown_seconds }}"
    boot_seconds: "{{ bmc_boot_seconds }}"
    power: "{{ 'started-once' if site_starts_new_hosts_only | default(false) else 'started' }}"
  register: bmc_start
  when: "'bmcs' not in aifactory_managed_elsewhere | default([])"
