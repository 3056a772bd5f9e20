---
- name: Check the settings
  ansible.builtin.import_tasks: check.yml

- name: Install dnsmasq and nginx
  ansible.builtin.apt:
    name: "{{ provisioning_packages }}"
  when: provisioning_packages | length > 0

- name: Serve ZTP
  ansible.builtin.import_tasks: ztp.yml

- name: Serve DHCP
  ansible.builtin.import_tasks: dhcp.yml
