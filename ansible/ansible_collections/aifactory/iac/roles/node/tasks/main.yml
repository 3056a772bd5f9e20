---
- name: Require the output of today's site file  # noqa: run-once[task]
  aifactory.iac.fresh_output:
    generated: "{{ aifactory_generated | default('') }}"
  run_once: true

- name: Leave the servers to the tool that manages them
  ansible.builtin.meta: end_role
  when: "'nodes' in aifactory_managed_elsewhere | default([])"

- name: Find the ports, and set their firmware
  ansible.builtin.import_tasks: adapters.yml

- name: Set the host name, ARP, RoCE and NCCL
  ansible.builtin.import_tasks: settings.yml

- name: Apply those now, since a failure below would lose the handlers
  ansible.builtin.meta: flush_handlers

- name: Set the names, addresses and routes
  ansible.builtin.import_tasks: network.yml

- name: Give RoCE's settings to the ports that lack them
  ansible.builtin.command:
    argv: "{{ ['/usr/local/sbin/aifactory-roce', '--where-due'] + node_ethernet_ports }}"
  register: node_roce
  changed_when: node_roce.stdout != ''

- name: Mount NFS
  ansible.builtin.import_tasks: mounts.yml
