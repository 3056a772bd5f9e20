---
- name: Check that the switches have a password
  ansible.builtin.assert:
    that: provisioning_derives_passwords or provisioning_password_hash is match('\$(5|6|y)\$[A-Za-z0-9./$=]+\Z')
    fail_msg: >-
      {{ 'provisioning_password_hash is not a hash. Make one with `openssl passwd -6`.' if provisioning_password_hash else
         'The switches have no password for `cumulus`. Set AIFACTORY_SWITCH_PASSWORD, or switch_password, to a secret from'
         ~ ' `aifactory password --new-secret`.' }}
    quiet: true

- name: Report that all new switches share a password
  ansible.builtin.debug:
    msg: >-
      Each new switch gets provisioning_password_hash, so one that is captured helps to open the others.
      Remove that variable, and each gets its own password from the site's secret.
  when: not provisioning_derives_passwords

- name: Check the MAC addresses
  vars:
    provisioning_unknown: "{{ provisioning_macs | reject('in', groups.all) }}"
    provisioning_unreadable: >-
      {{ provisioning_macs | dict2items
         | rejectattr('value', 'match', '(?i)([0-9a-f]{2}:){5}[0-9a-f]{2}\Z') | map(attribute='key') }}
    provisioning_spelt: "{{ provisioning_macs.values() | map('string') | map('lower') }}"
  ansible.builtin.assert:
    that:
      - provisioning_unknown + provisioning_unreadable == []
      - provisioning_spelt | unique == provisioning_spelt
    fail_msg: >-
      provisioning_macs:
      {{ (provisioning_unknown | join(', ') ~ ' is not in the inventory.') if provisioning_unknown else
         (provisioning_unreadable | join(', ') ~ ' has no MAC like "b8:3f:d2:00:00:01", in quotes.')
         if provisioning_unreadable else 'two hosts have the same MAC.' }}
    quiet: true

# dnsmasq would not start with two reservations of one address.
- name: Check that the sheets do not list those hosts or MACs too
  vars:
    provisioning_reserved: "{{ lookup('ansible.builtin.file', aifactory_generated ~ '/provisioning/dnsmasq.conf') }}"
    provisioning_twice: >-
      {{ provisioning_macs | map('extract', hostvars) | selectattr('aifactory_mac', 'defined')
         | map(attribute='inventory_hostname')
         + provisioning_macs.values() | map('lower') | select('in', provisioning_reserved) }}
  ansible.builtin.assert:
    that: provisioning_twice == []
    fail_msg: "provisioning_macs: {{ provisioning_twice | join(', ') }} is also in the site's sheets. Keep it in one place."
    quiet: true
  when: provisioning_macs | length > 0

- name: Check the boot options
  ansible.builtin.assert:
    that:
      - provisioning_boot_files | reject('in', provisioning_client_architectures) == []
      - provisioning_boot_files.values() | reject('match', '[\w./+-]+\Z') == []
      - provisioning_boot_server is match('(\d{1,3}\.){3}\d{1,3}\Z')
    fail_msg: >-
      provisioning_boot_files takes a plain path for x86_64 or aarch64, and needs an address in provisioning_boot_server.
    quiet: true
  when: provisioning_boot_files | length > 0
