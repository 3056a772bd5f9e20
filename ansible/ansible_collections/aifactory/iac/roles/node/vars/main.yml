---
node_network: "{{ (lookup('ansible.builtin.file', node_netplan) | from_yaml).network }}"
node_rails: "{{ node_network.ethernets | select('match', 'ew\\d+p\\d$') }}"
node_ethernet_ports: >-
  {{ node_network.ethernets | dict2items | selectattr('value.mtu', 'defined')
     | rejectattr('value.infiniband-mode', 'defined') | map(attribute='key') }}
node_management_port: "{{ node_network.ethernets | dict2items | rejectattr('value.mtu', 'defined') | map(attribute='key') | first }}"
