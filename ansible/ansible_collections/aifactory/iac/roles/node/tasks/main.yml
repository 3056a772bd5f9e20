---
- name: Require the output of today's site file  # noqa: run-once[task]
  aifactory.iac.fresh_output:
    generated: "{{ aifactory_generated | default('') }}"
  run_once: true

- name: Leave the servers to the tool that manages them
  ansible.builtin.meta: end_role
  when: "'nodes' in aifactory_managed_elsewhere | default([])"

- name: Check that each tenant's nodes have been handed over
  ansible.builtin.include_tasks: owner.yml
  when: groups.tenants is defined

- name: Check the server's identity
  ansible.builtin.import_tasks: identity.yml

- name: Find the ports, and set their firmware
  ansible.builtin.import_tasks: adapters.yml

- name: Name the RDMA devices, and prepare Spectrum-X
  ansible.builtin.import_tasks: rails.yml

- name: Set the host name, ARP, RoCE and NCCL
  ansible.builtin.import_tasks: settings.yml

- name: Run the handlers now, since a later failure would lose them
  ansible.builtin.meta: flush_handlers

- name: Set the names, addresses and routes
  ansible.builtin.include_tasks: network.yml
  when: node_unhidden == []

- name: Reach the storage servers' InfiniBand partitions
  ansible.builtin.include_tasks: storage_partitions.yml
  when: aifactory_storage_partitions is defined

- name: Give RoCE's settings to the ports that lack them
  ansible.builtin.command:
    argv: "{{ ['/usr/local/sbin/aifactory-roce', '--where-due'] + node_ethernet_ports }}"
  register: node_roce
  changed_when: node_roce.stdout != ''

- name: Run Spectrum-X
  ansible.builtin.include_tasks: spectrum_x.yml
  when: node_runs_spectrum_x and node_spectrum_x_file not in node_held_files and not ansible_check_mode

- name: Mount NFS
  ansible.builtin.import_tasks: mounts.yml

- name: Report what waits, since the server is in service
  ansible.builtin.debug:
    msg: >-
      {{ inventory_hostname }} is in service, so this waits: {{ node_waiting | join('; ') }}.
      Drain it, and run aifactory.iac.nodes on it with node_allow_reboot=true.
  vars:
    node_waiting: >-
      {{ [node_adapters.msg | default('') | trim('.'),
          'the firmware settings of ' ~ node_adapters.pending | join(', ') if node_adapters.pending | default({}) else '',
          'the names of its RDMA devices' if node_rdma_file in node_held_files else '',
          'Spectrum-X' if node_spectrum_x_file in node_held_files else ''] | select }}
  when: node_holds and node_waiting != []
