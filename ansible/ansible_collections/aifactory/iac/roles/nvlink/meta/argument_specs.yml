---
argument_specs:
  main:
    short_description: Set up each NVL72 rack's switch trays, and wait until NMX-C is ready on one
    description:
      - All the trays of a rack fail if the rack is not ready. The other racks go on.
      - NMX-C is never restarted in a rack that has been in service, and a tray that was set up by hand is only checked, unless O(nvlink_allow) says so.
      - On a site with tenants, each owner of compute trays gets a partition. No tray changes owners unless it is named.
      - It runs on the control node, and does nothing if C(bmcs) is managed elsewhere.
    author: The aifactory project
    options:
      nvlink_port:
        description: The HTTPS port of NVOS.
        type: int
        default: 443
      nvlink_username:
        description: The account. Only the password of C(admin) is derived and rotated.
        type: str
        default: admin
      nvlink_password:
        description:
          - A secret from C(aifactory password --new-secret), from which each tray's password is derived; or the password itself.
          - By default the environment's E(AIFACTORY_NVLINK_PASSWORD).
        type: str
        no_log: true
      nvlink_old_password:
        description: The secret or the password that it replaces. By default the environment's E(AIFACTORY_NVLINK_OLD_PASSWORD).
        type: str
        no_log: true
      nvlink_allow:
        description: The words that warnings and refusals have given, such as C(adopt) or C(RACK:restart-nmx-c).
        type: list
        elements: str
        default: []
      nvlink_leave:
        description: The compute trays to take out of their partitions, and to park. The playbook C(handover) sets it.
        type: list
        elements: str
        default: []
      nvlink_join:
        description: The parked trays to put in their planned partitions. The playbook C(handover) sets it.
        type: list
        elements: str
        default: []
      nvlink_tls:
        description: Which certificate to trust. See M(aifactory.iac.nvue_config).
        type: str
        choices: [verify, pinned, pin-new, insecure]
        default: verify
      nvlink_ca_file:
        description: The authorities for C(verify), instead of the system's.
        type: path
      nvlink_pins:
        description: The folder of pinned certificates. By default C(pins), beside the output folder.
        type: path
      nvlink_request_seconds:
        description: The time for one request.
        type: float
        default: 30
      nvlink_wait_seconds:
        description: The time for trays to boot and finish ZTP, and again for NMX-C to start.
        type: float
        default: 600
