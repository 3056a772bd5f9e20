---
- name: Drop the connection
  ansible.builtin.meta: reset_connection

- name: Wait until the server answers, on its new network or back on its old one
  ansible.builtin.wait_for_connection:
    delay: 5
    timeout: "{{ admin_network_rollback_seconds | int + 120 }}"

# A local connection outlives any change, and the operator's session needs its address.
- name: Wait for the new addresses, and for all the old ones
  aifactory.iac.host_services:
  register: admin_network_after
  until: admin_network_wanted is subset(admin_network_after.interfaces.keys())
  retries: "{{ admin_network_rollback_seconds | int // 4 }}"
  delay: 2
  failed_when: false

- name: Confirm the change, or else wait until it is undone
  vars:
    admin_network_lacking: "{{ admin_network_wanted | reject('in', admin_network_after.interfaces) }}"
  block:
    - name: Wait for the outcome
      ansible.builtin.command: >-
        {{ 'flock /run/aifactory-network.lock true' if admin_network_lacking else '/usr/local/sbin/aifactory-network confirm' }}
      register: admin_network_outcome
      until: admin_network_outcome.rc != 75
      retries: "{{ admin_network_rollback_seconds }}"
      delay: 1
      failed_when: false
      changed_when: false

    - name: Check that the change stands
      ansible.builtin.assert:
        that: admin_network_lacking == [] and admin_network_outcome.rc == 0
        fail_msg: >-
          {{ inventory_hostname }} is back on its old network config:
          {{ admin_network_outcome.stderr or 'with the new one it did not have all of ' ~ admin_network_wanted | join(', ') }}.
          Check that its netplan files give it the addresses that it has now.
        quiet: true
