---
argument_specs:
  main:
    short_description: Set a server's clock from the site's NTP servers
    description:
      - Installs chrony, and points it at C(services.ntp) or else at the admin servers' in-band addresses.
      - A server that you gave a time source yourself is left as it is.
      - It does nothing if C(managed_elsewhere) holds C(nodes).
    author: The aifactory project
    options:
      clock_wait_seconds:
        description: How long the clock may take to be right before the server fails. 0 does not wait.
        type: int
        default: 60
