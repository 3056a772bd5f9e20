---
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

- name: Apply the settings to the ports under their new names
  ansible.builtin.meta: flush_handlers

- name: Mount NFS
  ansible.builtin.import_tasks: mounts.yml
