---
argument_specs:
  main:
    short_description: Check that each NVL72 rack's switch trays are up, with NMX-C on one
    description:
      - All the trays of a rack fail if the rack is not ready. Nothing is changed.
      - It runs on the control node, and does nothing if C(bmcs) is managed elsewhere.
    author: The aifactory project
    options:
      nvlink_port:
        description: The HTTPS port of NVOS.
        type: int
        default: 443
      nvlink_username:
        description: An account that may read.
        type: str
        default: admin
      nvlink_password:
        description: Its password. By default the environment's E(AIFACTORY_NVLINK_PASSWORD).
        type: str
        no_log: true
      nvlink_tls:
        description: Whose certificate to believe. See M(aifactory.iac.nvue_config).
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
        description: The time for trays that are still booting, and for NMX-C to start.
        type: float
        default: 600
