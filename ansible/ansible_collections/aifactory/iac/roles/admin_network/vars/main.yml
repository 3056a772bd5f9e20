---
admin_network_addresses: >-
  {{ aifactory_interfaces | dict2items | selectattr('key', 'match', 'mgmt')
     | map(attribute='value.address') | map('split', '/') | map('first') }}
