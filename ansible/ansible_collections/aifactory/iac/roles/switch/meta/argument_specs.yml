---
argument_specs:
  main:
    short_description: Bring Cumulus Linux switches to their generated configs, in safe waves
    description:
      - Compares every switch with its config. Then changes those that differ, new switches first and together, then one
        canary, then wave by wave. A switch that fails ends the play once its batch is done.
      - It runs on the control node, and needs the linear strategy.
    author: The aifactory project
    options:
      switch_config:
        description: The config file. By default, the generated one.
        type: path
      switch_port:
        description: The port of the NVUE API.
        type: int
        default: 8765
      switch_username:
        description: By default C(ansible_user), or else C(cumulus).
        type: str
      switch_password:
        description:
          - The site's secret, from which each switch's password is derived; or the password of an account of your own.
          - By default C(ansible_password), or else the environment's E(AIFACTORY_SWITCH_PASSWORD).
        type: str
        no_log: true
      switch_old_password:
        description:
          - The site's last secret. Each switch that still has it gets a password from the new one.
          - By default the environment's E(AIFACTORY_SWITCH_OLD_PASSWORD).
        type: str
        no_log: true
      switch_secrets:
        description: >-
          By name, the values of the config's references to secrets. One that is not here is read from the environment,
          as E(AIFACTORY_SECRET_NAME).
        type: dict
        default: {}
        no_log: true
      switch_tls:
        description: Which certificate to trust. See M(aifactory.iac.nvue_config).
        type: str
        choices: [verify, pinned, pin-new, insecure]
        default: verify
      switch_ca_file:
        description: The authorities for C(verify), instead of the system's.
        type: path
      switch_pins:
        description: The folder of pinned certificates. By default C(pins), beside the output folder.
        type: path
      switch_backups:
        description: The folder of old configs. By default C(backups), beside the output folder. Empty keeps none.
        type: path
      switch_keep:
        description: More branches of NVUE that are never removed, such as V(system snmp-server).
        type: list
        elements: str
        default: []
      switch_allow:
        description: The words that refusals have given, each of which allows one move, loss or rename.
        type: list
        elements: str
        default: []
      switch_check_partners:
        description: Whether to refuse a switch whose partner is down or drained.
        type: bool
        default: true
      switch_check_release:
        description: Whether to refuse a switch that runs another release than the planned one.
        type: bool
        default: true
      switch_batch_size:
        description: The most switches in service that are changed before the play looks for a failure.
        type: int
        default: 64
      switch_reattempt_seconds:
        description: The pause after a failed login, which is the switch's C(lockout-reattempt).
        type: float
        default: 15
      switch_request_seconds:
        description: The time for one request.
        type: float
        default: 30
      switch_apply_seconds:
        description: The time for a switch to apply a config.
        type: float
        default: 300
      switch_settle_seconds:
        description: The pause between the apply and the health check.
        type: float
        default: 10
      switch_health_seconds:
        description: The time for BGP sessions, EVPN routes and bonds to come back.
        type: float
        default: 90
      switch_rollback_seconds:
        description: The switch's rollback timer. It must outlast the pause and the health check.
        type: int
        default: 300
