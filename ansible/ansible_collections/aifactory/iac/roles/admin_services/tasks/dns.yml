---
- name: List every device's name
  ansible.builtin.copy:
    src: "{{ aifactory_generated }}/provisioning/hosts"
    dest: /etc/aifactory/hosts
    mode: "0644"
  register: admin_services_names

# dnsmasq serves /etc/hosts too, and would tell the site that this server is at 127.0.1.1.
- name: Resolve the server's name to its in-band address
  ansible.builtin.lineinfile:
    path: /etc/hosts
    regexp: ^127\.0\.1\.1\s|^(?!127\.|::1\s|\s*\#).*\s{{ inventory_hostname | regex_escape }}$
    line: >-
      {{ aifactory_interfaces.bond0.address | split('/') | first }}
      {{ (inventory_hostname ~ '.' ~ aifactory_domain ~ ' ') if aifactory_domain else '' }}{{ inventory_hostname }}

- name: Take the host name off the loopback addresses
  ansible.builtin.replace:
    path: /etc/hosts
    regexp: ^((?:127\.|::1)\S*.*?)(?:[ \t]+{{ inventory_hostname | regex_escape }}(\.\S+)?(?=\s|$))+
    replace: \1

- name: Configure DNS
  ansible.builtin.template:
    src: dnsmasq.conf.j2
    dest: /etc/dnsmasq.d/aifactory-dns.conf
    mode: "0644"
    validate: /usr/sbin/dnsmasq --test --conf-file=%s
  register: admin_services_dns_file

- name: Look for a restart of dnsmasq that an earlier run did not get to
  aifactory.iac.stale_programs:
    programs:
      dnsmasq: [/etc/hosts, /etc/aifactory/hosts, /etc/dnsmasq.d/aifactory-dns.conf]
  register: admin_services_running

- name: Run dnsmasq
  vars:
    admin_services_is_due: >-
      {{ [admin_services_names, admin_services_dns_file] | select('changed') + admin_services_running.stale }}
  ansible.builtin.service:
    name: dnsmasq
    state: "{{ 'restarted' if admin_services_is_due else 'started' }}"
    enabled: true
  throttle: 1
  when: not (ansible_check_mode and 'dnsmasq' in admin_services_missing)

- name: Report that only the site's names resolve
  ansible.builtin.debug:
    msg: "{{ inventory_hostname }} knows no outside name server. Name one in admin_services_dns_forwarders."
  when: not admin_services_upstream and not admin_services_has_own_upstream
