---
- name: Require the output of today's site file  # noqa: run-once[task]
  aifactory.iac.fresh_output:
    generated: "{{ aifactory_generated | default('') }}"
  run_once: true

- name: Leave the admin servers to the tool that manages them
  ansible.builtin.meta: end_role
  when: "'dhcp' in aifactory_managed_elsewhere | default([])"

- name: Check the settings
  vars:
    admin_services_refused: >-
      {{ admin_services_ntp_servers | reject('match', '[A-Za-z0-9][A-Za-z0-9.:-]*\Z')
         + admin_services_dns_forwarders | reject('match', admin_services_ipv4 ~ '\Z')
         + (admin_services_clients + admin_services_outside) | reject('match', admin_services_ipv4 ~ '(/(3[0-2]|[12]?\d))?\Z') }}
  ansible.builtin.assert:
    that: admin_services_refused == [] and admin_services_log_gigabytes | int > 0
    fail_msg: >-
      {{ (admin_services_refused | map('to_json') | join(', ') ~ ' cannot be used. admin_services_ntp_servers takes host names or addresses,'
          ~ ' admin_services_dns_forwarders IPv4 addresses, and admin_services_clients and admin_services_outside IPv4 prefixes.')
         if admin_services_refused else 'admin_services_log_gigabytes must be 1 or more.' }}
    quiet: true

- name: Check that this is the right server
  ansible.builtin.include_role:
    name: aifactory.iac.node
    tasks_from: identity

- name: Look at what the server already runs
  aifactory.iac.host_services:
    addresses: "{{ aifactory_admin.addresses }}"
  register: admin_services_found

- name: Check that the server has its management address
  ansible.builtin.assert:
    that: admin_services_address in admin_services_found.interfaces or ansible_check_mode
    fail_msg: >-
      No interface of {{ inventory_hostname }} has {{ admin_services_address }}.
      If this is the right server, run aifactory.iac.admin, which sets up its management port.
    quiet: true

- name: Report the services that are left as they are
  ansible.builtin.debug:
    msg: "{{ inventory_hostname }} keeps its own {{ item.key }} ({{ item.value }})."
  loop: "{{ admin_services_found.own | dict2items | rejectattr('key', 'eq', 'clock') }}"
  loop_control:
    label: "{{ item.key }}"
  when: item.key != 'forwarding' or not admin_services_filters

- name: Install the packages
  ansible.builtin.apt:
    name: "{{ admin_services_missing }}"
    update_cache: true
  when: admin_services_missing | length > 0
  # A check does not fetch the package lists, which a new server lacks.
  ignore_errors: "{{ ansible_check_mode }}"

- name: Set up the firewall and NAT
  ansible.builtin.import_tasks: firewall.yml

- name: Share OOB's next hop by VRRP
  ansible.builtin.import_tasks: vrrp.yml

- name: Serve DNS
  ansible.builtin.import_tasks: dns.yml
  when: "'dns' in admin_services_ours"

- name: Serve DNS to the tenants that reach this server
  ansible.builtin.include_tasks: tenant_dns.yml
  when: aifactory_admin.tenants.served | default([]) != [] and 'dns' in admin_services_ours

- name: Serve NTP
  ansible.builtin.import_tasks: ntp.yml
  when: "'ntp' in admin_services_ours"

- name: Receive syslog
  ansible.builtin.import_tasks: syslog.yml
  when: "'syslog' in admin_services_ours"

- name: Stop receiving syslog where another server or program now does
  ansible.builtin.file:
    path: /etc/rsyslog.d/aifactory.conf
    state: absent
  register: admin_services_syslog_gone
  when: "'syslog' not in admin_services_ours"

- name: Have rsyslog close its port  # noqa: no-handler
  ansible.builtin.systemd_service:
    name: rsyslog
    state: restarted
  when: admin_services_syslog_gone is changed and 'rsyslog' in admin_services_found.packages
