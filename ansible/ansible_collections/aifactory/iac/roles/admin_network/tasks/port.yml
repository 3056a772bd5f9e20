---
- name: Find the management port, and the interfaces to keep
  aifactory.iac.management_port:
    planned: "{{ (lookup('ansible.builtin.file', aifactory_generated ~ '/netplan/' ~ inventory_hostname ~ '.yaml') | from_yaml).network }}"
    port: "{{ admin_network_port or node_pci.mgmt | default('') }}"
    pool: "{{ aifactory_pools.oob }}"
  register: admin_network_found

- name: Report the port
  ansible.builtin.debug:
    msg: "{{ admin_network_found.port }} becomes mgmt, with {{ admin_network_addresses | join(' and ') }}."
  changed_when: ansible_check_mode

- name: Change the network
  when: not ansible_check_mode
  block:
    - name: Install netplan
      ansible.builtin.apt:
        name: [netplan.io, iputils-ping]
        update_cache: true
      when: "'netplan.io' not in admin_network_before.packages"

    - name: Install the program that tries a network change
      ansible.builtin.copy:
        src: "{{ role_path }}/../node/files/aifactory-network"
        dest: /usr/local/sbin/aifactory-network
        mode: "0755"

    - name: Try the change
      ansible.builtin.command:
        argv: [/usr/local/sbin/aifactory-network, try, "{{ admin_network_rollback_seconds }}"]
        stdin: "{{ admin_network_found.change | to_json }}"
      changed_when: true
      register: admin_network_trial

# Outside the block, since `reset_connection` warns of a condition that it inherits.
- name: Reconnect, and confirm the network change
  ansible.builtin.include_tasks: confirm.yml
  when: admin_network_trial is not skipped
