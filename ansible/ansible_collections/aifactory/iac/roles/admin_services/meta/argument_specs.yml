---
argument_specs:
  main:
    short_description: Serve NTP, DNS and syslog from the admin servers, and route OOB to outside services
    description:
      - Sets up chrony, dnsmasq and rsyslog for the site's networks, and VRRP and NAT for OOB's default route.
      - A service that you have set up on the server yourself is left as it is.
      - It is for Debian and Ubuntu. It does nothing if C(managed_elsewhere) holds C(dhcp).
    author: The aifactory project
    options:
      admin_services_ntp_servers:
        description:
          - Where the admin servers get the time, while the site still gets it from them.
          - The sources that the server already has stay.
        type: list
        elements: str
        default: []
      admin_services_dns_forwarders:
        description:
          - The addresses of the name servers for all other names.
          - Empty means those of C(services.dns), or else those that the server was installed with.
        type: list
        elements: str
        default: []
      admin_services_clients:
        description: IPv4 prefixes outside the site that may also use NTP, DNS and syslog.
        type: list
        elements: str
        default: []
      admin_services_outside:
        description: IPv4 prefixes that all of OOB may reach, besides the servers that the site file names.
        type: list
        elements: str
        default: []
      admin_services_filter_forwarding:
        description: Filter what the server forwards even though it was a router before the first run.
        type: bool
        default: false
      admin_services_log_gigabytes:
        description: The most that the devices' rotated logs may take. The largest are deleted first.
        type: int
        default: 20
