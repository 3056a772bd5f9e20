---
argument_specs:
  main:
    short_description: Name InfiniBand adapters, and set up OpenSM or give UFM its files
    description:
      - On the group C(infiniband_hosts), it sets each adapter's node description to the plan's, now and at each boot.
      - On the group C(subnet_managers), it runs OpenSM on the host's port on its fabric, or puts the files where UFM reads them.
      - It finds the roots of the routing with C(ibnetdiscover), also while the switches have no names.
      - It refuses partitions that name placeholder GUIDs.
      - It does nothing if C(managed_elsewhere) holds C(nodes).
    author: The aifactory project
    options:
      subnet_manager_software:
        description: What a manager runs. C(auto) is UFM on the group C(ufm), and OpenSM elsewhere.
        type: str
        choices: [auto, opensm, ufm]
        default: auto
      subnet_manager_interfaces:
        description:
          - "Linux's names for the plan's ports, where they differ, such as C({ib1: ib0, ib2: ib1})."
          - The adapters of a host that runs UFM are named only if this is set.
        type: dict
        default: {}
      subnet_manager_packages:
        description: What to install for OpenSM. Empty, for a server that has it.
        type: list
        elements: str
        default: [opensm, infiniband-diags]
      subnet_manager_allow_reroute:
        description:
          - Whether OpenSM may get other routing engines, or its first roots, while its subnet is up. Traffic stalls during that sweep.
          - UFM needs no such word, since the role never restarts it.
        type: bool
        default: false
      subnet_manager_service:
        description: OpenSM's service. NVIDIA's package calls it C(opensmd).
        type: str
        default: opensm
