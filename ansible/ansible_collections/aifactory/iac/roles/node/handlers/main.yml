---
- name: Set the host name
  ansible.builtin.command: hostname --file /etc/hostname
  changed_when: true

- name: Load the ARP settings
  ansible.builtin.command: sysctl --ignore --load /etc/sysctl.d/70-aifactory.conf
  changed_when: true
