---
argument_specs:
  main:
    short_description: Set up the Arm side of a BlueField in DPU mode
    description:
      - Sets its password and keys, its firmware settings, and the bond, bridges, MTU, QoS and LLDP of its links.
      - A variable whose default is that of the role C(dpu) needs setting only there.
    options:
      dpu_arm_username:
        description: The account. It needs sudo.
        type: str
        default: ubuntu
      dpu_arm_password:
        description: The account's password, as you want it. By default from AIFACTORY_DPU_ARM_PASSWORD.
        type: str
        no_log: true
      dpu_arm_old_password:
        description: The present password, while you change it. The factory's is always tried. By default from AIFACTORY_DPU_ARM_OLD_PASSWORD.
        type: str
        no_log: true
      dpu_arm_ssh_keys:
        description: Public keys that may log in to the account.
        type: list
        elements: str
        default: []
      dpu_arm_trust_new_keys:
        description: Whether a card with no host key on file is trusted on first use. By default, if C(dpu_tls) is C(pin-new) or C(insecure).
        type: bool
      dpu_arm_is_new:
        description: Whether the card was replaced, so that its key takes the place of the one on file.
        type: bool
        default: false
      dpu_arm_pins:
        description: The folder of pins. By default C(dpu_pins).
        type: path
      dpu_arm_records:
        description: The folder in which a run notes that it has stopped a node. By default C(dpu_records).
        type: path
      dpu_arm_allow_reboot:
        description: Whether nodes are power-cycled for what is pending. By default C(dpu_allow_reboot).
        type: bool
      dpu_arm_batch_size:
        description: How many nodes are power-cycled at once. By default C(dpu_batch_size).
        type: int
      dpu_arm_wait_seconds:
        description: The time for a card to answer SSH.
        type: float
        default: 300
      dpu_arm_shutdown_seconds:
        description: The time for a node to stop, before its power is cut. By default C(dpu_shutdown_seconds).
        type: float
      dpu_arm_boot_seconds:
        description: The time for a card to come back from a power cycle. By default C(dpu_boot_seconds).
        type: float
