---
- name: Require the output of today's site file  # noqa: run-once[task]
  aifactory.iac.fresh_output:
    generated: "{{ aifactory_generated | default('') }}"
  run_once: true

- name: Leave DHCP to the tool that manages it
  ansible.builtin.meta: end_role
  when: "'dhcp' in aifactory_managed_elsewhere | default([])"

- name: Check the settings
  ansible.builtin.import_tasks: check.yml

- name: Check that this is the right server
  ansible.builtin.include_role:
    name: aifactory.iac.node
    tasks_from: identity

- name: Install dnsmasq and nginx
  ansible.builtin.apt:
    name: "{{ provisioning_packages }}"
  when: provisioning_packages | length > 0

- name: Publish ZTP
  ansible.builtin.import_tasks: ztp.yml

- name: Publish the NVLink switch trays' ZTP
  ansible.builtin.import_tasks: nvlink.yml
  when: provisioning_topologies != [] and 'bmcs' not in aifactory_managed_elsewhere | default([])

- name: Serve the servers' cloud-init seeds, and ZTP
  ansible.builtin.import_tasks: http.yml

- name: Serve DHCP
  ansible.builtin.import_tasks: dhcp.yml
