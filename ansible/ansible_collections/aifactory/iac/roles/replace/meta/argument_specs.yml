---
argument_specs:
  main:
    short_description: The steps of the playbook that replaces one switch or tray
    description:
      - Run the playbook C(aifactory.iac.replace), which puts the other roles between these steps. It uses their variables too.
    author: The aifactory project
    options:
      replace_device:
        description: The one Ethernet switch, node or NVLink switch tray.
        type: raw
        default: ""
      replace_site:
        description: The site file. By default C(site.yaml), beside the output folder.
        type: path
      replace_known_hosts:
        description: The file from which the old SSH host key is dropped. By default C(~/.ssh/known_hosts), and in a lab none.
        type: str
      replace_listen_seconds:
        description: The time for LLDP to hear the neighbours. By default 35, and in a lab 0.
        type: int
      replace_boot_seconds:
        description: The time for each part to answer, which includes ZTP or a server's installation.
        type: int
        default: 1800
