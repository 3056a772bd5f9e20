---
- name: Configure and run chrony
  ansible.builtin.include_role:
    name: aifactory.iac.clock
    tasks_from: chrony
  vars:
    clock_config: "{{ lookup('ansible.builtin.template', 'chrony-server.conf.j2') }}"
    clock_host: "{{ admin_services_found }}"
