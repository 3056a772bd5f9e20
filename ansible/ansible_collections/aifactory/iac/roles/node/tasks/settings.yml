---
- name: Write the host name
  ansible.builtin.copy:
    content: "{{ inventory_hostname }}\n"
    dest: /etc/hostname
    mode: "0644"
  notify: Set the host name

- name: Resolve the host name to the in-band address
  ansible.builtin.lineinfile:
    path: /etc/hosts
    regexp: ^127\.0\.1\.1\s|^(?!127\.|::1\s|\s*\#).*\s{{ inventory_hostname | regex_escape }}$
    line: >-
      {{ aifactory_interfaces.bond0.address | split('/') | first }}
      {{ (inventory_hostname ~ '.' ~ aifactory_domain ~ ' ') if aifactory_domain else '' }}{{ inventory_hostname }}

# With no search domain, systemd-resolved never asks DNS for a name that has no dot.
- name: Resolve the other servers' names in a site with no domain
  when: not aifactory_domain
  block:
    - name: Make the folder for systemd-resolved's settings
      ansible.builtin.file:
        path: /etc/systemd/resolved.conf.d
        state: directory
        mode: "0755"

    - name: Send names with no dot to DNS
      ansible.builtin.copy:
        content: "[Resolve]\nResolveUnicastSingleLabel=yes\n"
        dest: /etc/systemd/resolved.conf.d/aifactory.conf
        mode: "0644"
      notify: Restart systemd-resolved if it runs

- name: Have each port answer ARP only for its own address
  ansible.builtin.copy:
    src: arp.conf
    dest: /etc/sysctl.d/70-aifactory.conf
    mode: "0644"
  notify: Load the ARP settings

- name: Write the RoCE settings that match the switches
  ansible.builtin.template:
    src: aifactory-roce.j2
    dest: /usr/local/sbin/aifactory-roce
    mode: "0755"

# At boot, a port's RDMA device may come after the port.
- name: Apply the RoCE settings whenever a port or its RDMA device appears
  ansible.builtin.copy:
    content: |
      SUBSYSTEM=="net", ACTION=="add|move", DRIVERS=="mlx5_core", RUN+="/usr/local/sbin/aifactory-roce $name"
      SUBSYSTEM=="infiniband", ACTION=="add|move", DRIVERS=="mlx5_core", RUN+="/bin/sh -c '/usr/local/sbin/aifactory-roce $$(ls /sys/bus/pci/devices/$id/net)'"
    dest: /etc/udev/rules.d/90-aifactory-roce.rules
    mode: "0644"

- name: Point NCCL at the rails
  ansible.builtin.template:
    src: nccl.conf.j2
    dest: /etc/nccl.conf
    mode: "0644"
  when: aifactory_role == 'node'
