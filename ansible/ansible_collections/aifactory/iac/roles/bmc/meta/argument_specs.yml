---
argument_specs:
  main:
    short_description: Set up the BMCs of servers, compute trays and NVLink switch trays
    description:
      - Sets passwords, accounts, the host name, the address, NTP, IPMI, BIOS attributes, the boot order and power, and
        compares the firmware with the site's versions.
      - It runs on the control node, and does nothing if C(bmcs) is managed elsewhere.
    author: The aifactory project
    options:
      bmc_port:
        description: The HTTPS port of the BMC.
        type: int
        default: 443
      bmc_username:
        description: An account with the role Administrator.
        type: str
        default: root
      bmc_password:
        description: The password that it has, or is to have. By default the environment's E(AIFACTORY_BMC_PASSWORD).
        type: str
        no_log: true
      bmc_old_password:
        description: The factory's password, or the last one. By default the environment's E(AIFACTORY_BMC_OLD_PASSWORD).
        type: str
        no_log: true
      bmc_tls:
        description: Which certificate to trust. See M(aifactory.iac.nvue_config).
        type: str
        choices: [verify, pinned, pin-new, insecure]
        default: verify
      bmc_ca_file:
        description: The authorities for C(verify), instead of the system's.
        type: path
      bmc_pins:
        description: The folder of pinned certificates. By default C(pins), beside the output folder.
        type: path
      bmc_records:
        description: The folder in which a run notes what it staged and tried. By default C(records), beside the output folder.
        type: path
      bmc_allow:
        description: The words that refusals have given, each of which allows a rename.
        type: list
        elements: str
        default: []
      bmc_request_seconds:
        description: The time for one request.
        type: float
        default: 30
      bmc_accounts:
        description: Other accounts. See M(aifactory.iac.bmc_config).
        type: list
        elements: raw
        no_log: true
        default: []
      bmc_ipmi:
        description: Whether IPMI over LAN is on.
        type: bool
        default: false
      bmc_read_firmware:
        description: Whether C(bmc_result.firmware) gets the whole inventory, and not only what is compared.
        type: bool
        default: false
      bmc_require_firmware:
        description: Whether firmware that differs from the site's fails the host. Otherwise it is a warning.
        type: bool
        default: false
      bmc_allow_reboot:
        description: Whether nodes are power-cycled for what is pending.
        type: bool
        default: false
      bmc_batch_size:
        description: The most nodes that are power-cycled at once. A failure among them ends the play.
        type: int
        default: 4
      bmc_task_seconds:
        description: The time for a task.
        type: float
        default: 1800
      bmc_shutdown_seconds:
        description: The time for an operating system to stop, before the power is cut.
        type: float
        default: 120
      bmc_boot_seconds:
        description: The time for a machine to start, and to show its new settings.
        type: float
        default: 1200
      bmc_power:
        description: The state of the host. A compute tray starts only if its rack's NVLink is ready.
        type: str
        choices: [unchanged, started, stopped]
        default: unchanged
