---
- name: Wait for the device to answer, and replace its pinned certificate
  aifactory.iac.device_pin:
    host: "{{ ansible_host }}"
    port: "{{ lookup('ansible.builtin.vars', replace_role ~ '_port') }}"
    tls: "{{ lookup('ansible.builtin.vars', replace_role ~ '_tls') }}"
    pins: "{{ lookup('ansible.builtin.vars', replace_role ~ '_pins') }}"
    wait_seconds: "{{ replace_boot_seconds }}"
  register: replace_pin
  when: replace_role == 'switch' or 'bmcs' not in aifactory_managed_elsewhere

- name: End a dry run here, since it cannot get past the old pin
  ansible.builtin.meta: end_host
  when: ansible_check_mode and replace_pin is changed
