---
argument_specs:
  main:
    short_description: Give a server its planned interface names, addresses, routes and RoCE settings
    description:
      - Also sets its host name, its adapters' firmware settings, Spectrum-X, ARP, NCCL and NFS mounts.
      - It reboots a new GPU server until its adapters' settings are in force, and one in service only with O(node_allow_reboot).
      - A network change is tried first, and the server undoes it unless Ansible gets back in and confirms it.
      - It is for Ubuntu and Debian with netplan and systemd-networkd.
    author: The aifactory project
    options:
      node_netplan:
        description: The netplan file. By default, the generated one.
        type: path
      node_pci:
        description: Each data port's PCI address, by its name in the plan. By default the catalog's. Others are found by their cards.
        type: dict
      node_firmware:
        description: By port, settings for C(mlxconfig). By default the split into planes, the link types, Spectrum-X's, and NIC mode on a new server.
        type: dict
      node_spectrum_x:
        description: Whether Spectrum-X rails get NVIDIA's profile. On Kubernetes, NVIDIA's operator applies it instead.
        type: bool
        default: true
      node_allow_reboot:
        description: Whether a server in service may be rebooted, and its rails interrupted, for its adapters' settings.
        type: bool
        default: false
      node_batch_size:
        description: How many servers in service reboot at once.
        type: int
        default: 4
      node_boot_seconds:
        description: How long a reboot may take.
        type: int
        default: 1800
      node_allow:
        description: Accepts a server whose site, id, host name or serial number differs from the plan. Each refusal gives the word to list.
        type: list
        elements: str
        default: []
      node_require_bonds:
        description: Whether a network change is undone if a bond does not work. By default true, except on admin servers.
        type: bool
      node_nccl:
        description: More lines for C(/etc/nccl.conf), by name.
        type: dict
        default: {}
      node_mounts:
        description: NFS exports to mount.
        type: list
        elements: dict
        default: []
        options: &mount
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
      node_tenant_mounts:
        description: The same for a tenant's node, which gets nothing of O(node_mounts).
        type: list
        elements: dict
        default: []
        options: *mount
      node_rollback_seconds:
        description: How long the server waits for a network change to be confirmed.
        type: int
        default: 180
