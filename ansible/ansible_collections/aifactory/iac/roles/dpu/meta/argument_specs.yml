---
argument_specs:
  main:
    short_description: Set up BlueField DPUs through their own BMCs
    description:
      - Sets up each DPU's BMC, and the card's mode, zero trust, host rshim and image. What needs a power cycle is reported
        as pending, unless reboots are allowed. The host's BMC is then reached with its own C(bmc_) variables.
      - It runs on the control node, and does nothing if C(bmcs) is managed elsewhere.
    author: The aifactory project
    options:
      dpu_port:
        description: The HTTPS port of the DPU's BMC.
        type: int
        default: 443
      dpu_username:
        description: An account with the role Administrator.
        type: str
        default: root
      dpu_password:
        description: The password that it has, or is to have. By default the environment's E(AIFACTORY_DPU_PASSWORD).
        type: str
        no_log: true
      dpu_old_password:
        description: The factory's password, or the last one. By default the environment's E(AIFACTORY_DPU_OLD_PASSWORD).
        type: str
        no_log: true
      dpu_tls:
        description: Which certificate to trust. See M(aifactory.iac.nvue_config).
        type: str
        choices: [verify, pinned, pin-new, insecure]
        default: verify
      dpu_ca_file:
        description: The authorities for C(verify), instead of the system's.
        type: path
      dpu_pins:
        description: The folder of pinned certificates. By default C(pins), beside the output folder.
        type: path
      dpu_records:
        description: The folder in which a run notes what it staged and tried. By default C(records), beside the output folder.
        type: path
      dpu_allow:
        description: The words that refusals have given, each of which allows a rename.
        type: list
        elements: str
        default: []
      dpu_request_seconds:
        description: The time for one request.
        type: float
        default: 30
      dpu_accounts:
        description: Other accounts. See M(aifactory.iac.dpu_config).
        type: list
        elements: raw
        no_log: true
        default: []
      dpu_ipmi:
        description: Whether IPMI over LAN is on.
        type: bool
        default: false
      dpu_read_firmware:
        description: Whether C(dpu_result.firmware) gets the whole inventory, and not only what is compared.
        type: bool
        default: false
      dpu_require_firmware:
        description: Whether firmware that differs from the site's fails the host. Otherwise it is a warning.
        type: bool
        default: false
      dpu_allow_reboot:
        description: Whether nodes are power-cycled for what is pending.
        type: bool
        default: false
      dpu_batch_size:
        description: The most nodes that are power-cycled at once. A failure among them ends the play.
        type: int
        default: 4
      dpu_task_seconds:
        description: The time for a task, such as the installing of an image.
        type: float
        default: 1800
      dpu_shutdown_seconds:
        description: The time for an operating system to stop, before the power is cut.
        type: float
        default: 120
      dpu_boot_seconds:
        description: The time for a machine to start, and to show its new settings.
        type: float
        default: 1200
      dpu_image_root:
        description: The folder that the admin servers serve over HTTP, for the playbook C(dpu_image).
        type: path
        default: /srv/aifactory
