---
argument_specs:
  main:
    short_description: Give a server its planned interface names, addresses, routes and RoCE settings
    description:
      - Also sets its host name, its adapters' firmware settings, ARP, NCCL and NFS mounts. It never reboots.
      - A network change is tried first, and the server undoes it unless Ansible gets back in and confirms it.
      - It is for Ubuntu and Debian with netplan and systemd-networkd.
    author: The aifactory project
    options:
      node_netplan:
        description: The netplan file. By default, the generated one.
        type: path
      node_pci:
        description: Each data port's PCI address, by its name in the plan. By default the catalog's, for GPU servers.
        type: dict
      node_firmware:
        description: By port, settings for C(mlxconfig). By default the link types, and the split into planes.
        type: dict
      node_nccl:
        description: More lines for C(/etc/nccl.conf), by name.
        type: dict
        default: {}
      node_mounts:
        description: NFS exports to mount.
        type: list
        elements: dict
        default: []
        options:
          source:
            description: Such as V(10.80.0.11:/home).
            type: str
            required: true
          path:
            description: Where to mount it.
            type: str
            required: true
          options:
            description: As in C(/etc/fstab). By default V(hard,_netdev).
            type: str
      node_rollback_seconds:
        description: How long the server waits for a network change to be confirmed.
        type: int
        default: 180
