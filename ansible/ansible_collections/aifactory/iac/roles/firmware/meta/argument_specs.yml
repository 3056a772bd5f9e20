---
argument_specs:
  main:
    short_description: Update the servers' firmware, a rack at a time
    description:
      - Compares every BMC with the site's versions, and starts only if all answer. Each rack that differs is drained, updated,
        power-cycled, checked and resumed. A failure ends the play.
      - It uses the variables of the roles C(aifactory.iac.bmc) and C(aifactory.iac.drain), and does nothing if C(bmcs) is managed
        elsewhere.
    author: The aifactory project
    options:
      firmware_folder:
        description: Where the image files are. By default C(firmware), beside the output folder.
        type: path
      firmware_drain:
        description: Whether the nodes are drained first. Turn it off only if nothing runs on them.
        type: bool
        default: true
      firmware_task_seconds:
        description: The time to install one image.
        type: float
        default: 3600
      firmware_shutdown_seconds:
        description: The time for an operating system to stop, before the power is cut.
        type: float
        default: 120
      firmware_boot_seconds:
        description: The time for a BMC to restart, and for a machine to start and show its new versions.
        type: float
        default: 1800
