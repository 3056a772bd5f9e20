---
argument_specs:
  main:
    short_description: Give a newly installed admin server its management addresses, VLAN and routes
    description:
      - It adds the port C(mgmt) to netplan, and keeps the interfaces that are in use, by which you are logged in.
      - The server undoes the change by itself if it loses an address, its gateway or an SSH client.
      - It does nothing on a server that has its management addresses, or if C(managed_elsewhere) holds C(dhcp) or C(nodes).
    author: The aifactory project
    options:
      admin_network_port:
        description:
          - The name, MAC or PCI address of the port that is cabled to the OOB leaf.
          - Empty means C(mgmt) in C(node_pci), or else the only port that it can be.
        type: str
        default: ""
      admin_network_rollback_seconds:
        description: How long the server waits for the change to be confirmed.
        type: int
        default: 120
