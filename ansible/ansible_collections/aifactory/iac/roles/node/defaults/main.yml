---
node_netplan: "{{ aifactory_generated }}/netplan/{{ inventory_hostname }}.yaml"
node_pci: "{{ aifactory_node_pci if aifactory_role == 'node' else {} }}"
node_firmware: "{{ aifactory_node_firmware if aifactory_role == 'node' else {} }}"
node_nccl: {}
node_mounts: []
node_rollback_seconds: 180
