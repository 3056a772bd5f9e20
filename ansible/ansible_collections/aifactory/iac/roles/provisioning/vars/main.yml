---
provisioning_root: /srv/aifactory
provisioning_address: "{{ aifactory_interfaces.mgmt.address | split('/') | first }}"
provisioning_url: http://{{ provisioning_address }}:{{ provisioning_http_port }}
provisioning_archive: "{{ provisioning_scratch.path }}/configs.tar"
provisioning_carriers: >-
  {{ lookup('ansible.builtin.file', aifactory_generated ~ '/provisioning/ztp.csv')
     | regex_findall('(?m)^[^,]+,([^,]+),[^,]+,yes(?:,|$)') | unique }}
provisioning_switches: >-
  {{ lookup('ansible.builtin.file', aifactory_generated ~ '/provisioning/ztp.csv')
     | regex_findall('(?m)^([0-9.]+),([^,]+),') }}
# A variable with no value is null, and no password may be derived from that word.
provisioning_secret: "{{ switch_password | default(lookup('ansible.builtin.env', 'AIFACTORY_SWITCH_PASSWORD')) or '' }}"
provisioning_generated_hash: "{{ provisioning_secret | aifactory.iac.first_password_hash }}"
provisioning_first_hash: "{{ provisioning_generated_hash or provisioning_password_hash }}"
provisioning_login: "{{ switch_username | default(hostvars[groups.switches[0] | default(inventory_hostname)].switch_username) | default('cumulus') }}"
# With another login than `cumulus`, a password that was chosen is that account's, and no secret of the site.
provisioning_derives_passwords: >-
  {{ provisioning_generated_hash != ''
     or (provisioning_secret != '' and provisioning_password_hash == '' and provisioning_login == 'cumulus') }}
provisioning_identities: >-
  {{ dict(lookup('ansible.builtin.file', aifactory_generated ~ '/provisioning/switch-ids.csv')
          | regex_findall('(?m)^([^,]+),(.+/.+)$')) }}
provisioning_usb_switches: >-
  {{ lookup('ansible.builtin.file', aifactory_generated ~ '/provisioning/ztp.csv') | regex_findall('(?m)^[^,]+,([^,]+),usb,') }}
provisioning_usb_hashes: >-
  {{ provisioning_secret | aifactory.iac.switch_password_hashes(provisioning_identities, provisioning_usb_switches)
     if provisioning_derives_passwords else {} }}
provisioning_topologies: "{{ [aifactory_nvlink.topology] if aifactory_nvlink is defined else aifactory_nvlink_topologies | default([]) }}"
provisioning_tray_secret: "{{ nvlink_password | default(lookup('ansible.builtin.env', 'AIFACTORY_NVLINK_PASSWORD')) }}"
provisioning_has_tray_secret: "{{ provisioning_tray_secret | aifactory.iac.first_password_hash != '' }}"
provisioning_images: >-
  {{ lookup('ansible.builtin.file', aifactory_generated ~ '/provisioning/ztp.csv')
     | regex_findall('(?m)^([0-9.]+),.*,(http[^,\s]+)$') }}
# A site that refers to secrets has copies without the references, which ZTP could not resolve.
provisioning_configs: >-
  {{ aifactory_generated ~ ('/provisioning/switches'
     if (aifactory_generated ~ '/provisioning/switches/' ~ provisioning_carriers[0] ~ '.yaml') is file else '/switches') }}
# UEFI's codes in DHCP option 93.
provisioning_client_architectures: {x86_64: [7, 9], aarch64: [11]}
