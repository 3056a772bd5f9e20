---
admin_network_addresses: >-
  {{ aifactory_interfaces | dict2items | selectattr('key', 'match', 'mgmt')
     | map(attribute='value.address') | map('split', '/') | map('first') }}
admin_network_wanted: "{{ admin_network_addresses + admin_network_before.interfaces | reject('match', '127[.]') }}"
