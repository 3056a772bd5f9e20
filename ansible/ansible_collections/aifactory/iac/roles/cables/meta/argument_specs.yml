---
argument_specs:
  main:
    short_description: Collect what each switch and server has on its ports, for aifactory verify
    description:
      - Writes one file for each host on the control node. A host that does not answer is left without one.
      - A switch is read through its API, with the address, account and certificate settings of the role C(aifactory.iac.switch).
        A server is asked with C(lldpctl), over SSH.
    author: The aifactory project
    options:
      cables_folder:
        description: Where the files go. By default C(lldp), beside the output folder.
        type: path
      cables_fec:
        description: Whether to read the switches' errors after FEC, with one request for each port that is up.
        type: bool
        default: true
      cables_packages:
        description: What to install on a server. By default C(lldpd), except on UFM and where another tool manages the nodes.
        type: list
        elements: str
      cables_listen_seconds:
        description: The time for a new lldpd to hear its neighbours, which speak every 30 seconds.
        type: int
        default: 35
