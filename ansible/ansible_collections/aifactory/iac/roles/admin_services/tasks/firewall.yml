---
- name: Make the folder for the role's files
  ansible.builtin.file:
    path: /etc/aifactory
    state: directory
    mode: "0755"

- name: Write the filter and NAT rules
  ansible.builtin.template:
    src: firewall.rules.j2
    dest: /etc/aifactory/firewall.rules
    mode: "0644"
    validate: iptables-restore --noflush --test %s

- name: Install the script that loads the firewall rules
  ansible.builtin.copy:
    src: aifactory-firewall
    dest: /usr/local/sbin/aifactory-firewall
    mode: "0755"

- name: Load the firewall rules at each boot
  ansible.builtin.copy:
    src: aifactory-firewall.service
    dest: /etc/systemd/system/aifactory-firewall.service
    mode: "0644"
  register: admin_services_firewall_unit

- name: Compare the rules that are in force
  ansible.builtin.command: /usr/local/sbin/aifactory-firewall check
  register: admin_services_in_force
  changed_when: false
  failed_when: false
  check_mode: false

- name: Load the rules
  ansible.builtin.systemd_service:
    name: aifactory-firewall
    state: "{{ 'started' if admin_services_in_force.rc == 0 else 'restarted' }}"
    enabled: true
    daemon_reload: "{{ admin_services_firewall_unit is changed }}"
  when: not (ansible_check_mode and admin_services_firewall_unit is changed)
