---
argument_specs:
  main:
    short_description: Serve DHCP by OOB port or MAC, and ZTP, from the admin servers
    description:
      - Sets up dnsmasq, which gives each management port its planned address, and nginx, which serves the ZTP script.
      - The script sets a switch's name and password. A switch that carries OOB also gets its whole config.
      - It is for Debian and Ubuntu. The server must have its management addresses, which C(aifactory.iac.admin) gives it.
    author: The aifactory project
    options:
      provisioning_password_hash:
        description:
          - One hash for all new switches, as C(openssl passwd -6) prints it.
          - Without it, each switch gets its own password from C(switch_password), or else E(AIFACTORY_SWITCH_PASSWORD).
          - It is not used if that is a secret from C(aifactory password --new-secret).
        type: str
        default: ""
        no_log: true
      provisioning_macs:
        description: MAC addresses by host name. Such a device gets its address on any port of its subnet.
        type: dict
        default: {}
      provisioning_http_port:
        description: The port that serves ZTP.
        type: int
        default: 8080
      provisioning_packages:
        description: What to install. Empty, for a server that has them.
        type: list
        elements: str
        default: [dnsmasq, nginx]
      provisioning_boot_server:
        description: The address of the TFTP server that installs the servers' operating system.
        type: str
        default: ""
      provisioning_boot_files:
        description: The file there that a server boots, by V(x86_64) and V(aarch64).
        type: dict
        default: {}
      provisioning_user:
        description: The account that the cloud-init seed makes, with sudo.
        type: str
        default: ansible
      provisioning_ssh_keys:
        description: The public keys that may log in to it.
        type: list
        elements: str
        default: []
