---
argument_specs:
  main:
    short_description: Name InfiniBand adapters, and set up OpenSM or give UFM its files
    description:
      - On the group C(infiniband_hosts), it sets each adapter's node description to the plan's, now and at each boot.
      - On the group C(subnet_managers), it runs OpenSM on the host's port on its fabric, or puts the files where UFM reads them.
      - It finds the roots of the routing with C(ibnetdiscover), also while the switches have no names.
      - It refuses partitions that name placeholder GUIDs.
      - On a site with tenants it sets the management keys, and moves no node to another owner unless it is named.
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
          - It does not apply to UFM, since the role never restarts it.
        type: bool
        default: false
      subnet_manager_service:
        description: OpenSM's service. NVIDIA's package calls it C(opensmd).
        type: str
        default: opensm
      subnet_manager_password:
        description:
          - A secret from C(aifactory password --new-secret), from which each fabric's management keys are derived. A site with tenants needs it.
          - By default the environment's E(AIFACTORY_SUBNET_MANAGER_PASSWORD).
        type: str
        no_log: true
      subnet_manager_allow_rekey:
        description: Whether OpenSM may get its first management keys, or other ones, while its subnet is up.
        type: bool
        default: false
      subnet_manager_allow_weak_isolation:
        description:
          - Whether an OpenSM that root on a node could take over, such as Debian's, may serve tenants.
          - It has one M_Key for all ports, no enhanced trust model, and no list of the GUIDs that may be a subnet manager.
        type: bool
        default: false
      subnet_manager_leave:
        description: The nodes to take out of all partitions, and to park. The playbook C(handover) sets it.
        type: list
        elements: str
        default: []
      subnet_manager_join:
        description: The parked nodes to put in their planned partitions. The playbook C(handover) sets it.
        type: list
        elements: str
        default: []
