---
- name: Find the planned ports
  aifactory.iac.server_ports:
    ports: "{{ dict.fromkeys(node_network.ethernets | list + node_arm_ports.hidden, '') | combine({node_management_port: ansible_host}) }}"
    pci: "{{ node_pci }}"
    cards: "{{ aifactory_node_cards if aifactory_role == 'node' else [] }}"
  register: node_ports
  # SSH may answer before the driver has found every adapter.
  until: node_resets == [] or node_network.ethernets | reject('in', node_ports.places | default({})) | reject('in', node_ports.found | default({})) == []
  retries: 30
  delay: 5
  failed_when: node_ports.found is undefined
