---
- name: Look whether this server gives addresses
  ansible.builtin.stat:
    path: /etc/dnsmasq.d/aifactory.conf
  register: replace_dhcp

# Leases are in memory only, and every other port gets the same address again.
- name: Drop the old lease
  ansible.builtin.service:
    name: dnsmasq
    state: restarted
  throttle: 1
  when: replace_dhcp.stat.exists | default(false)
