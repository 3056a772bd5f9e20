---
- name: Find the account that rsyslog writes as, now that it is installed
  aifactory.iac.host_services:
  register: admin_services_installed

- name: Make the folder for the devices' logs
  ansible.builtin.file:
    path: /var/log/aifactory
    state: directory
    owner: "{{ admin_services_installed.syslog_user }}"
    group: adm
    mode: "2750"

- name: Write the logrotate rules
  ansible.builtin.copy:
    src: logrotate.conf
    dest: /etc/aifactory/logrotate.conf
    mode: "0644"

- name: Install the script that rotates the logs
  ansible.builtin.template:
    src: aifactory-rotate-logs.j2
    dest: /usr/local/sbin/aifactory-rotate-logs
    mode: "0755"

- name: Install the timer for log rotation
  ansible.builtin.copy:
    src: "{{ item }}"
    dest: /etc/systemd/system/{{ item }}
    mode: "0644"
  loop: [aifactory-rotate-logs.service, aifactory-rotate-logs.timer]
  register: admin_services_timer

- name: Start the timer
  ansible.builtin.systemd_service:
    name: aifactory-rotate-logs.timer
    state: started
    enabled: true
    daemon_reload: "{{ admin_services_timer is changed }}"
  when: not (ansible_check_mode and admin_services_timer is changed)

- name: Map each source address to its device's log
  ansible.builtin.copy:
    src: "{{ aifactory_generated }}/provisioning/log-senders.json"
    dest: /etc/rsyslog.d/aifactory-senders.json
    mode: "0644"
  register: admin_services_senders

- name: Configure rsyslog
  ansible.builtin.template:
    src: rsyslog.conf.j2
    dest: /etc/rsyslog.d/aifactory.conf
    mode: "0644"
  register: admin_services_syslog_file

- name: Look for a restart of rsyslog that an earlier run did not get to
  aifactory.iac.stale_programs:
    programs:
      rsyslogd: [/etc/rsyslog.d/aifactory-senders.json, /etc/rsyslog.d/aifactory.conf]
  register: admin_services_running

- name: Run rsyslog
  vars:
    admin_services_is_due: "{{ [admin_services_senders, admin_services_syslog_file] | select('changed') + admin_services_running.stale }}"
  ansible.builtin.systemd_service:
    name: rsyslog
    state: "{{ 'restarted' if admin_services_is_due else 'started' }}"
    enabled: true
  throttle: 1
  when: not (ansible_check_mode and 'rsyslog' in admin_services_missing)
