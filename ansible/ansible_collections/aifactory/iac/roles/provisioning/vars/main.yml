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
provisioning_first_hash: >-
  {{ switch_password | default(lookup('ansible.builtin.env', 'AIFACTORY_SWITCH_PASSWORD'))
     | aifactory.iac.first_password_hash or provisioning_password_hash }}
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
