---
- name: Reserve an address for each OOB port
  ansible.builtin.copy:
    src: "{{ aifactory_generated }}/provisioning/dnsmasq.conf"
    dest: /etc/dnsmasq.d/aifactory-ports.conf
    mode: "0644"
    validate: /usr/sbin/dnsmasq --test --conf-file=%s
  notify: Restart dnsmasq

- name: Configure dnsmasq
  ansible.builtin.template:
    src: dnsmasq.conf.j2
    dest: /etc/dnsmasq.d/aifactory.conf
    mode: "0644"
    validate: /usr/sbin/dnsmasq --test --conf-file=%s
  notify: Restart dnsmasq

- name: Look for a restart of dnsmasq that an earlier run did not get to
  aifactory.iac.stale_programs:
    programs:
      dnsmasq: [/etc/dnsmasq.d/aifactory-ports.conf, /etc/dnsmasq.d/aifactory.conf]
  register: provisioning_running
  changed_when: provisioning_running.stale is truthy
  notify: Restart dnsmasq

- name: Run dnsmasq
  ansible.builtin.service:
    name: dnsmasq
    state: started
    enabled: true
